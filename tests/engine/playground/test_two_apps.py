"""Two apps on one home: neither undoes what the other has saved."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import pytest

from engine.decoding.settings import Sampler
from engine.playground.samples import ListedSample, SampleList
from engine.playground.session import Session
from tests.support.catalogue import pseudo, pseudo_catalogue, speaking


@pytest.fixture
def apps(workspace):
    Session(workspace).save()
    return Session(workspace), Session(workspace)


def sample(text, kept=True):
    return ListedSample("starter-kn", "", "", (2,), "", text, False, kept)


def keep(session, text):
    session.samples = session.samples.with_sample(sample(text))
    session.save()


def switch(session, text):
    index = [entry.text for entry in session.samples.entries].index(text)
    session.samples = session.samples.with_keep_switched(index)
    session.save()


def kept(workspace):
    return sorted(entry.text for entry in Session(workspace).samples.kept)


def test_the_samples_that_each_keeps_are_all_kept(workspace, apps):
    first, second = apps
    for session, text in ((first, "owl"), (second, "fox"), (first, "hen"), (first, "hen")):
        keep(session, text)
    second.samples = second.samples.cleared()
    second.save()
    assert kept(workspace) == ["fox", "hen", "hen", "owl"]
    assert sorted(entry.text for entry in first.refresh_samples().kept) == kept(workspace)


def test_a_sample_that_one_releases_is_not_brought_back_by_the_other(workspace, apps):
    first, second = apps
    keep(first, "owl")
    second.refresh_samples()
    switch(second, "owl")
    keep(first, "hen")
    assert kept(workspace) == ["hen"]
    assert [entry.text for entry in first.refresh_samples().kept] == ["hen"]
    switch(first, "owl")
    assert kept(workspace) == ["hen", "owl"]


def test_an_older_list_opens_whole_and_a_sample_that_both_keep_is_kept_once(workspace, apps):
    sheet = SampleList((sample("owl"), sample("fox", kept=False)), pattern="o*", size=20)
    (workspace.home.sessions / "sheet.json").write_text(json.dumps(asdict(sheet)))
    for session in (Session(workspace), Session(workspace)):
        assert session.samples == sheet
        switch(session, "fox")
    assert kept(workspace) == ["fox", "owl"]


def test_saving_at_the_same_moment_loses_nothing(workspace, apps):
    def keep_many(number):
        for count in range(40):
            keep(apps[number], f"{number} {count}")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(keep_many, range(2)))
    assert len(set(kept(workspace))) == 80


def test_the_choices_that_each_makes_are_all_kept(workspace, apps, adopt):
    adopt("list-kn")
    first, second = apps
    first.use("list-kn")
    first.set_prompt("ka")
    first.sampler = Sampler(temperature=0.8, top_p=0.9, ban=("e",))
    first.preferences["lesson_step"] = 4
    first.save()
    second.set_prompt("The owl")
    second.sampler = Sampler(temperature=1.2, top_p=0.9)
    second.preferences["pace"] = 50
    second.save()
    again = Session(workspace)
    assert (again.model.name, again.text()) == ("list-kn", "ka")
    assert again.sampler == Sampler(temperature=1.2, top_p=0.9, ban=("e",))
    assert again.preferences == {"lesson_step": 4, "pace": 50}
    again.use("starter-kn")
    assert again.text() == "The owl"


def test_a_prompt_that_the_other_app_gave_is_found_on_coming_back_to_its_corpus(apps, adopt):
    adopt("list-kn")
    first, second = apps
    first.set_prompt("The fox")
    first.use("list-kn")
    second.set_prompt("The owl")
    second.save()
    first.use("starter-kn")
    assert first.text() == "The owl"


def test_one_apps_text_outlasts_the_others_deleting_the_tree(workspace, apps):
    first, second = apps
    second.set_prompt("A hen")
    second.set_prompt("The  OWL")
    second.save()
    first.clear()
    first.save()
    second.type("ran")
    second.save()
    again = Session(workspace)
    assert (again.text(), again.tree.prompt) == ("The  OWL ran", "The  OWL")
    assert not any("hen" in branch.text for branch in again.tree.branches())


def test_samples_drawn_in_one_language_stand_in_another(workspace, apps):
    first, _ = apps
    first.samples = SampleList((sample("owl", kept=False),), first.setup())
    first.save()
    with speaking(pseudo_catalogue()):
        again = Session(workspace)
        assert pseudo("temperature") in again.samples.setup.sampler
        assert not first.samples.needs_drawing(again.setup())
        again.sampler = Sampler(top_k=3)
        assert first.samples.needs_drawing(again.setup())
