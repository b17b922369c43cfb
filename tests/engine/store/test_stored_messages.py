"""A log keeps each message's template and arguments, so it reads in the language of whoever opens it."""

import json
import shutil
import zipfile

import pytest

from engine import UserError
from engine.base.messages import _, in_english
from engine.store.events import Ended, Noted, Working, from_record
from tests.support.catalogue import pseudo, pseudo_catalogue, speaking
from tests.support.models import FORMAT_1, FORMAT_2
from tests.support.runs import resume_here

USELESS = {"order": 3, "smoothing": "add", "alpha": 1000}
UNUSED_BUDGET = "This model is counted in one pass, so a budget, a device or threads play no part."
NO_MODEL = "There is no model called {name}."


def log_of(workspace, name):
    return workspace.home.folder(name).path / "events.jsonl"


def append(path, line):
    with path.open("a") as file:
        file.write(line + "\n")


def test_what_a_worker_logged_reads_in_another_language(workspace):
    english = workspace.wait(workspace.start("starter", name="m", seconds=5, **USELESS)).run
    with speaking(pseudo_catalogue()):
        run = workspace.listing("m").run
    assert pseudo(UNUSED_BUDGET) in [note.text for note in run.notes]
    assert pseudo("than a uniform guess") in run.ended.reason
    assert f"{run.valid_perplexity:,.1f}" in run.ended.reason
    for message in (run.working.stage, run.ended.reason, *(note.text for note in run.notes)):
        assert not any(letter.isascii() and letter.isalpha() for letter in message)
    assert in_english(run.ended.reason) == english.ended.reason


def test_a_log_is_the_same_whatever_language_it_was_written_in(workspace):
    def messages(name):
        records = [json.loads(line) for line in log_of(workspace, name).read_text().splitlines()]
        return [record[key] for record in records for key in ("text", "reason") if key in record]

    with pytest.warns(UserWarning, match="uniform guess"):
        workspace.train("starter", name="english", seconds=5, **USELESS)
    with speaking(pseudo_catalogue()), pytest.warns(UserWarning, match=pseudo("uniform guess")):
        workspace.train("starter", name="other", seconds=5, **USELESS)
    assert messages("other") == messages("english")
    assert UNUSED_BUDGET in [note.text for note in workspace.listing("other").run.notes]


def test_what_a_manifest_says_of_its_corpus_reads_in_another_language(workspace, write):
    write("red fox runs\nblue owl sleeps\n", "texts/good.txt")
    folder = write(b"\0\1\2" * 50, "texts/bad.txt").parent
    [english] = workspace.train(folder, name="m").manifest.corpus.skipped
    with speaking(pseudo_catalogue()):
        [translated] = workspace.listing("m").corpus.skipped
    assert "bad.txt" in translated
    assert in_english(translated) == english != translated


@pytest.mark.parametrize("fixture", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_the_plain_text_of_older_formats_still_shows(workspace, home, fixture):
    shutil.copytree(fixture, home)
    with speaking(pseudo_catalogue()):
        [note] = workspace.listing("kn").run.notes
        assert str(note).startswith("The counts give no valid discounts at order")
        assert workspace.listing("lstm").run.working.stage.isascii()


def test_a_note_of_an_older_format_is_not_doubled_by_resuming_in_another_language(workspace, tiny):
    workspace.train(tiny, name="m", seconds=5)
    log_of(workspace, "m").write_text(json.dumps({"event": "noted", "text": UNUSED_BUDGET}) + "\n")
    with speaking(pseudo_catalogue()):
        notes = resume_here(workspace, "m").run.notes
    assert [in_english(note.text) for note in notes].count(UNUSED_BUDGET) == 1


def test_a_shared_zip_holds_no_message_and_so_no_argument(workspace, tiny):
    folder = workspace.home.folder(workspace.train(tiny).name)
    message = _(NO_MODEL, name="Zenobia")
    for event in (Working(1, message), Noted(message), Ended("done", message)):
        folder.log(event)

    def exported(path, **options):
        workspace.export_model(folder.name, path, **options)
        with zipfile.ZipFile(path) as archive:
            return b"".join(map(archive.read, archive.namelist()))

    shared, whole = exported("shared.zip"), exported("whole.zip", with_text=True)
    for private in (b"Zenobia", b'"arguments"', b'"template"'):
        assert private in whole
        assert private not in shared


DAMAGED = {
    "a number": "7",
    "a list": '["No."]',
    "no English": '{"template": "No."}',
    "a template that is no text": '{"text": "No.", "template": 7}',
    "arguments that have no names": '{"text": "No.", "template": "No.", "arguments": [1]}',
    "a damaged argument": '{"text": "No.", "template": "No.", "arguments": {"a": {"text": 1}}}',
    "nested without end": '{"text": "", "template": "", "arguments": {"a": ' * 2000 + '""' + "}}" * 2000,
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_a_damaged_message_costs_its_line_of_the_log_and_is_refused_in_an_import(workspace, tiny, damage):
    before = workspace.train(tiny, name="m").run
    append(log_of(workspace, "m"), '{"event": "noted", "text": ' + DAMAGED[damage] + "}")
    assert workspace.listing("m").run == before
    if damage != "nested without end":  # which is not even JSON to Python, and passes for a torn line
        with pytest.raises(UserError, match="has a line that is no event"):
            workspace.import_model(shutil.make_archive("m", "zip", log_of(workspace, "m").parent), "gift")


def test_a_message_that_is_nested_too_deeply_to_rebuild_is_no_event():
    message = "No."
    for _depth in range(2000):
        message = {"text": "No.", "template": "{a}", "arguments": {"a": message}}
    assert from_record({"event": "noted", "text": message}) is None


def test_a_damaged_message_in_a_manifest_makes_a_damaged_model(workspace, tiny):
    path = workspace.train(tiny, name="m").folder.path / "model.json"
    manifest = json.loads(path.read_text())
    manifest["corpus"]["skipped"] = [{"template": "No."}]
    path.write_text(json.dumps(manifest))
    with pytest.raises(UserError, match="m is damaged"):
        workspace.load("m")


FOREIGN = {
    "a later version's template": {"template": "It was {how}.", "arguments": {"how": "new"}},
    "a template that is not to be filled in": {"template": "{a.__class__} {a:>9}", "arguments": {"a": 1}},
    "an argument that is missing": {"template": NO_MODEL},
    "a plural with no count": {"template": "and {count:,} more", "plural": "and {count:,} more"},
    "an argument of another type": {
        "template": "It needs about {wanted:,.0f} MB, and {free:,.0f} MB is free.",
        "arguments": {"wanted": "much", "free": None},
    },
}


@pytest.mark.parametrize("foreign", FOREIGN)
def test_a_message_that_the_catalogue_cannot_give_shows_its_stored_english(workspace, tiny, foreign):
    workspace.train(tiny, name="m")
    record = {"event": "noted", "text": {"text": "As it was stored.", **FOREIGN[foreign]}}
    append(log_of(workspace, "m"), json.dumps(record))
    with speaking(pseudo_catalogue()):
        assert workspace.listing("m").run.notes[-1].text == "As it was stored."
