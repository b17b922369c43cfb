"""A user's own file, as a kind of model."""

import json
import os
import re
import zipfile

import numpy as np
import pytest

from engine import UserError, Workspace
from engine.base.progress import Cancelled, listening
from engine.kinds import KINDS
from engine.models.neural.modules import StatefulModel, WindowedModel
from tests.support.plugins import COUNTING, NETWORK, STATELESS, ZEROED, changed, line_of, unplug
from tests.support.processes import nextword, rows, wait_for
from tests.support.texts import TALES, in_words

SLOW = changed(
    COUNTING,
    "        before = context[-1]",
    "        __import__('time').sleep(0.01)\n        before = context[-1]",
)


@pytest.fixture
def plug(workspace, write):
    def plug(source):
        return workspace.plug_in(write(source, "mine.py"))

    return plug


def test_the_manuals_examples_train_in_the_worker_and_work_in_the_commands(write, adopt):
    adopt("kn")
    plugin = ("--plugin", write(COUNTING + NETWORK + "\nprint('loaded')", "my models.py"))
    [counted] = rows(*plugin, "train", "starter", "--model", "Bigram", "--name", "counted")
    [ours] = rows("train", "starter", "--order", 2, "--smoothing", "add", "--alpha", 0.05)
    assert counted["kind"] == "Bigram"
    assert counted["valid_perplexity"] == pytest.approx(ours["valid_perplexity"], rel=1e-5)
    [learned] = rows(*plugin, "train", "starter", "--model", "Recurrent", "--name", "learned", "--steps", 80)
    assert learned["valid_perplexity"] < 200

    by_environment = {"env": os.environ | {"NEXTWORD_PLUGINS": str(plugin[1])}}
    assert rows("resume", "learned", "--steps", 2, **by_environment)[0]["status"] == "done"
    ranking = rows("compare", "counted", "learned", "kn", "--samples", 2, **by_environment)
    assert [row["rank"] for row in ranking] == [1, 2, 3]
    [found], [same] = (rows(*plugin, "generate", name, "--beam", 3) for name in ("counted", ours["name"]))
    assert found["text"] == same["text"]


@pytest.mark.parametrize(
    ("source", "way"), [(NETWORK, StatefulModel), (STATELESS, WindowedModel)], ids=["gru", "attention"]
)
def test_a_network_joins_the_lab_a_mixture_and_patterns_and_is_fine_tuned(
    workspace, plug, adopt, write, source, way
):
    [kind] = plug(source)
    model = workspace.train("starter", name="own", model=kind, steps=30)
    assert isinstance(model.language_model, way)
    adopt("kn")
    assert {row.model for row in workspace.lab("memory", "own", "kn", samples=2)[0].rows} == {"own", "kn"}
    assert workspace.load(workspace.mix("own", "kn").name).next("The cat")
    assert model.generate(pattern="The _ fox.", seed=0)[0].text.endswith(" fox.")
    further = workspace.train(write("The newt swims.\n"), from_="own", steps=1, rate=1e-9)
    before, after = ({each.token: each.p for each in own.next("The", top=0)} for own in (model, further))
    assert after["cat"] / after["fox"] == pytest.approx(before["cat"] / before["fox"], rel=1e-3)
    assert after["newt"] > 0


def test_a_counting_model_takes_part_in_the_lab_and_its_report_names_the_file(workspace, plug, write):
    plug(COUNTING)
    text = write("\n".join(f"{a} {b} {c} {a} {c} {b} go" for a in "abcdef" for b in "ghijkl" for c in "mnop"))
    workspace.train(text, name="own", model="Bigram")
    [result] = workspace.lab("decoding", "own", samples=2)
    assert "beam 8" in [str(row.strategy) for row in result.rows]
    assert "mine.py train" in workspace.report("own", samples=2).read_text()


@pytest.mark.parametrize(
    "spoiled",
    [("self.embedding(ids), hidden)", "self.embedding(ids))"), ("states)), hidden", "states)), None")],
    ids=["not passed in", "not returned"],
)
def test_a_network_that_drops_its_state_still_predicts_as_it_was_trained(workspace, plug, spoiled):
    plug(
        changed(
            NETWORK,
            *spoiled,
            "(128, vocabulary_size)",
            "(128, vocabulary_size); self.output.weight.data *= 0",
        )
    )
    assert isinstance(workspace.train("starter", model="Recurrent", steps=1).language_model, WindowedModel)


def test_a_state_that_is_changed_in_place_does_not_spoil_another_branch(workspace, plug):
    in_place = """        states, new = self.gru(self.embedding(ids), hidden)
        hidden = new if hidden is None else hidden.copy_(new)"""
    plug(changed(NETWORK, "        states, hidden = self.gru(self.embedding(ids), hidden)", in_place))
    model = workspace.train("starter", model="Recurrent", steps=2).language_model
    state = model.read([5, 6])
    first, second = model.log_probs(model.advance([state, state], [7, 7]))
    assert first == pytest.approx(second)
    assert first[8] == pytest.approx(model.score(np.array([5, 6, 7, 8]))[-1], abs=1e-4)


def test_a_counting_model_is_told_just_what_the_manual_says(workspace, tiny):
    asked = []

    class Spy:
        def train(self, sentences):
            asked.append(sentences)

        def prob(self, word, context):
            asked.append((word, context))
            return 1 / 8

    model = workspace.train(tiny, model=Spy)
    assert asked[0] == [["red", "fox", "runs"], ["blue", "owl", "sleeps"], ["red", "owl", "runs"]]
    asked.clear()
    model.next("red owl runs\nblue newt")
    assert {word for word, _ in asked} == {"</s>", "<unk>", "red", "fox", "runs", "blue", "owl", "sleeps"}
    assert {context for _, context in asked} == {("<s>", "blue", "<unk>")}
    with pytest.raises(UserError, match="in no file"):
        workspace.start(tiny, model="Spy")


def test_probabilities_that_add_up_to_more_than_one_gain_nothing(workspace, plug):
    plug(COUNTING)
    honest = workspace.train("starter", model="Bigram")
    plug(changed(COUNTING, "return (self.pairs", "return 1.5 * (self.pairs"))
    greedy = workspace.train("starter", model="Bigram")
    assert greedy.run.valid_perplexity == pytest.approx(honest.run.valid_perplexity)
    assert "add up to 1.5" in in_words(greedy.run.notes)


@pytest.mark.parametrize(
    ("source", "old", "new", "message"),
    [
        (COUNTING, "self.vocabulary.update(sentence)", "self.vocabulary.extend(sentence)", "AttributeError"),
        (COUNTING, "before = context[-1]", "before = context[-2]", r"IndexError.*prob\('</s>', \('<s>',\)\)"),
        (COUNTING, "before = context[-1]", "raise SystemExit(3)", "SystemExit"),
        (COUNTING, "before = context[-1]", "before = = 1", "SyntaxError"),
        (COUNTING, "from collections import Counter", "import nowhere", "ModuleNotFoundError"),
        (NETWORK, "nn.Dropout(0.3)", "nn.Dropout(3)", r"ValueError.*Recurrent\(vocabulary_size=8\)"),
        (NETWORK, "self.output(self.dropout(states))", "self.output(ids)", "RuntimeError"),
    ],
    ids=["train", "prob", "exit", "syntax", "import", "init", "forward"],
)
def test_an_exception_names_their_file_and_line(workspace, write, tiny, source, old, new, message):
    spoiled = changed(source, old, new)

    def train():
        [kind] = workspace.plug_in(write(spoiled, "mine.py"))
        workspace.train(tiny, model=kind, **({"steps": 2} if source is NETWORK else {}))

    with pytest.raises(UserError, match=f"mine.py, line {line_of(spoiled, new)}: {message}"):
        train()


def test_a_network_that_sees_the_future_gets_no_perplexity(workspace, plug, tiny):
    plug(changed(STATELESS, *ZEROED, "torch.ones(time, time, dtype=torch.bool).triu(1)", "None"))
    with pytest.raises(UserError, match="sees the token that it is to predict"):
        workspace.train(tiny, model="Attentive", steps=2)


def test_a_changed_file_is_read_again(workspace, plug, write, tiny):
    plug(NETWORK)
    workspace.train(tiny, name="m", model="Recurrent", steps=1)
    write(changed(NETWORK, "128", "32"), "mine.py")
    with pytest.raises(UserError, match="other layers or sizes than when m was trained"):
        workspace.load("m")
    with pytest.raises(UserError, match="other layers or sizes"):
        workspace.resume("m", steps=1)
    assert workspace.listing("m").status == "done"
    plug(changed(COUNTING, "Bigram", "Recurrent"))
    with pytest.raises(UserError, match="is a counting model, and was a network"):
        workspace.load("m")


def test_a_network_with_few_positions_is_shown_no_more(workspace, plug, write):
    plug(changed(STATELESS, "nn.Embedding(32, 16)", "nn.Embedding(5, 16)"))
    model = workspace.train("starter", model="Attentive", steps=2)
    assert model.run.sizes["window"] == 5
    assert len(model.generate(min_tokens=20, max_tokens=20)[0].ids) == 20
    long_words = write("\n".join(sorted(set(re.findall("[a-z]{6,}", TALES)))))
    listed = workspace.train(long_words, model="Attentive", tokens="char", unit="line", steps=100, rate=0.01)
    assert not listed.codec.scheme.is_running_text
    assert listed.run.valid_perplexity < 0.7 * len(listed.codec.tokens)


def test_a_slow_prob_reports_progress_and_can_be_cancelled(workspace, plug):
    plug(COUNTING)
    workspace.train("starter", name="m", model="Bigram")
    plug(SLOW)
    model = workspace.load("m")
    shares = []

    def cancel_soon(share, stage):
        shares.append(share)
        if len(shares) == 2:
            raise Cancelled

    with listening(cancel_soon), pytest.raises(Cancelled):
        model.next("The")
    assert 0 < shares[0] < shares[1] < 1


def test_a_slow_run_shows_progress_and_stops(workspace, plug):
    plug(SLOW)
    name = workspace.start("starter", model="Bigram")
    wait_for(lambda: "asking Bigram" in workspace.listing(name).run.working.stage)
    workspace.stop(name)
    assert workspace.wait(name).status == "paused"


def test_without_its_plug_in_a_model_is_listed_and_nothing_is_run(
    cli, workspace, write, tiny, home, tmp_path
):
    trace = tmp_path / "was run"
    file = write(f"open({str(trace)!r}, 'w').close()\n{COUNTING}", "Bigram.py")
    assert cli("--plugin", file, "train", tiny, "--name", "m", "--model", "Bigram").status == 0
    workspace.train(tiny, name="kn")
    workspace.mix("m", "kn", name="mixed")
    unplug()
    trace.unlink()
    workspace.export_model("m", "m.zip", with_text=True)
    with zipfile.ZipFile("m.zip") as archive:
        assert not any(
            b".py" in archive.read(name) or b"def " in archive.read(name) for name in archive.namelist()
        )
    write(file.read_text(), "home/models/m/Bigram.py")

    assert nextword("import", "m.zip", "--name", "moved").returncode == 0
    listed = {row["name"]: row for row in rows("models")}
    for name in ("m", "mixed", "moved"):
        assert listed[name]["status"] == "done"
        assert "needs the plug-in that has the class Bigram" in listed[name]["problem"]
        assert "--plugin FILE.py" in cli("generate", name).err
    assert "--plugin FILE.py" in cli("resume", "m").err
    assert "--plugin comes before" in cli("generate", "m", "--plugin", file).err
    assert not trace.exists()
    assert cli("--plugin", file, "generate", "moved").status == 0


@pytest.mark.parametrize("kind", ["../../mine.py", "mine", "mine:Bigram", "os.system"])
def test_a_folder_cannot_name_code_to_run(cli, workspace, write, tiny, home, kind):
    write("raise SystemExit('it was run')", "mine.py")
    workspace.train(tiny, name="m")
    folder = workspace.home.folder("m")
    header, tensors = folder.read("weights.safetensors")
    folder.write("weights.safetensors", header | {"type": f"plugin:{kind}"}, tensors)
    manifest = json.loads((home / "models/m/model.json").read_text())
    write(json.dumps(manifest | {"kind": kind, "is_plugin": True}), "home/models/m/model.json")
    for command in ("generate", "resume"):
        assert "needs the plug-in" in cli(command, "m").err


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1", "mine.py has no model"),
        (changed(COUNTING, "def prob", "def probability"), "Bigram has train but no prob"),
        (changed(NETWORK, "self, vocabulary_size", "self"), "no argument for the vocabulary's size"),
        (changed(NETWORK, "def forward", "def run"), "Recurrent has no forward"),
        (changed(COUNTING, "class Bigram", "class ngram"), "nextword's own kinds"),
    ],
    ids=["nothing", "no prob", "no vocabulary", "no forward", "name"],
)
def test_a_file_with_no_model_says_why(plug, source, message):
    with pytest.raises(UserError, match=message):
        plug(source)


def test_a_class_named_like_a_built_in_kind_costs_only_itself(workspace, write):
    path = write(COUNTING + changed(NETWORK, "class Recurrent", "class lstm"), "mine.py")
    assert workspace.plug_in(path) == ["Bigram"]
    assert not KINDS["lstm"].is_plugin


def test_a_file_as_students_write_it(workspace, write, tiny):
    write("K = 0.5", "course/constants_of_mine.py")
    source = changed(COUNTING, "k = 0.05", "k: float = K", "class Bigram", "@dataclass\nclass Bigram")
    imports = "from dataclasses import dataclass\nfrom constants_of_mine import K\n"
    demonstration = "\nif __name__ == '__main__':\n    input()\n"
    saved = ("\ufeff" + imports + source + demonstration).replace("\n", "\r\n")
    model = Workspace(plugins=write(saved, "course/engine.py")).train(tiny, model="Bigram")
    assert model.next("blue")[0].p == pytest.approx(1.5 / 5)
    with pytest.raises(UserError, match="both have a model called Bigram"):
        workspace.plug_in(write(COUNTING, "other.py"))
