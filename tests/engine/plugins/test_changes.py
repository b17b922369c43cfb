"""After a plug-in is changed, no perplexity of its old code is shown."""

import shutil

import pytest

from engine.store.events import Ended
from tests.support.models import FORMAT_2
from tests.support.plugins import COUNTING, SIZED, changed, unplug
from tests.support.texts import in_words

RETUNED = changed(COUNTING, "k = 0.05", "k = 5.0")


def perplexities(workspace):
    return {each.name: each.run.valid_perplexity for each in workspace.models()}


def test_a_changed_class_and_its_mixture_have_none_until_it_is_changed_back(cli, workspace, write, adopt):
    adopt("kn")
    workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="m", model="Bigram")
    workspace.mix("kn", "m", name="both")
    watcher = workspace.watch()
    before = {each.name: each.run.valid_perplexity for each in next(watcher)}
    assert all(before.values())

    write(RETUNED, "mine.py")
    after = {"kn": before["kn"], "m": None, "both": None}
    assert {each.name: each.run.valid_perplexity for each in next(watcher)} == after
    assert {row["name"]: row["valid_perplexity"] for row in cli("models", "--json").rows} == after
    assert {name: workspace.load(name).run.valid_perplexity for name in after} == after
    assert "m: Its perplexity is not shown. Bigram has been changed" in repr(workspace.models())
    assert "Bigram has been changed" in cli("watch", "both").err
    assert workspace.mix("kn", "m").run.valid_perplexity

    write(COUNTING, "mine.py")
    assert before.items() <= perplexities(workspace).items()
    unplug()
    assert after.items() <= perplexities(workspace).items()


def test_only_the_code_that_a_class_runs_counts(workspace, write):
    source = "from constants_beside import K\ndef k(): return K\n" + changed(COUNTING, "0.05", "k()") + SIZED
    write("K = 0.05", "constants_beside.py")
    workspace.plug_in(write(source, "mine.py"))
    first = workspace.train("starter", name="counts", model="Bigram").score("The fox").log_prob
    workspace.train("starter", name="network", model="Sized", width=8, steps=1)

    def shown():
        return [name for name, perplexity in perplexities(workspace).items() if perplexity]

    write(f"# A comment.\n{source}\ndef unused(): pass\nif __name__ == '__main__': Sized()", "mine.py")
    assert shown() == ["counts", "network"]
    write(changed(source, "return K", "return 2 * K"), "mine.py")
    assert shown() == ["network"]
    write(changed(source, "self.head(outputs)", "self.head(outputs.tanh())"), "mine.py")
    assert shown() == ["counts"]
    write("K = 5", "constants_beside.py")
    assert shown() == []
    assert workspace.load("counts").score("The fox").log_prob < first - 1


def test_a_class_in_a_notebook_is_watched_too(workspace):
    cell = {"__name__": "__main__", "K": 0.05}
    source = changed(COUNTING, "+ self.k)", "+ K)", "self.k *", "K *")
    exec(source, cell)
    perplexity = workspace.train("starter", name="m", model=cell["Bigram"]).run.valid_perplexity
    exec(source, cell)
    workspace.plug_in(cell["Bigram"])
    assert perplexities(workspace) == {"m": perplexity}
    assert perplexity
    cell["K"] = 5
    assert perplexities(workspace) == {"m": None}
    cell["K"] = 0.05
    exec(changed(source, "context[-1]", "context[0]"), cell)
    workspace.plug_in(cell["Bigram"])
    assert perplexities(workspace) == {"m": None}


def test_a_class_that_comes_to_add_up_to_more_than_one_gains_nothing(workspace, write):
    workspace.plug_in(write(COUNTING, "mine.py"))
    honest = workspace.train("starter", name="m", model="Bigram").score("The fox").log_prob
    write(changed(COUNTING, "return (self.pairs", "return 1.5 * (self.pairs"), "mine.py")
    assert workspace.load("m").score("The fox").log_prob == pytest.approx(honest)


def test_format_2_has_no_record_of_the_code(workspace, home, write):
    shutil.copytree(FORMAT_2.with_name("format-2-made"), home, dirs_exist_ok=True)
    folder = workspace.home.folder("counting")
    folder.log(Ended("done", valid_perplexity=3.5))
    workspace.plug_in(write(RETUNED, "mine.py"))
    assert workspace.listing("counting").run.valid_perplexity is None
    assert "no record of the code" in in_words(workspace.listing("counting").run.notes)


def test_a_report_on_a_model_of_older_code_opens_with_a_caution(cli, workspace, write, no_pictures, tmp_path):
    workspace.plug_in(write(COUNTING, "mine.py"))
    workspace.train("starter", name="m", model="Bigram")
    write(RETUNED, "mine.py")
    assert "m was trained with other code" in cli("report", "m", "--out", "r.md", "--samples", 2).err
    assert "train it again" in (tmp_path / "r.md").read_text().partition("## Recommendation")[0]
