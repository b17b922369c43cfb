"""A class's arguments are filled in by their names or from `--set`, and kept with its models."""

import json
import re
import shlex

import numpy as np
import pytest

from engine import UserError
from engine.base.assignments import as_words, assignments
from engine.plugins.constructor import NetworkConstructor
from engine.plugins.network import Blueprint
from engine.plugins.plugin import plugins_in
from tests.support.plugins import CONFIGURED, COUNTING, SIZED, changed, unplug
from tests.support.runs import resume_here

V = 1000
GIVEN = {"width": 24, "layers": 3, "dropout": 0.25}


@pytest.mark.parametrize(
    ("arguments", "given", "values"),
    [
        ("vocab_size, embed_dim, hidden_dim", {}, [V, 128, 128]),
        ("ntoken, ninp, nhid, nlayers, dropout=0.5, tie_weights=False", GIVEN, [V, 24, 24, 3, 0.25, False]),
        ("ntoken, ninp, nhid, nlayers, dropout=0.5", {}, [V, 128, 128, 1, 0.5]),
        ("embedding_dim, hidden_size, num_layers, vocabulary", GIVEN, [24, 24, 3, V]),
        ("input_size, hidden_size, output_size, n_layers=2", {"width": 24}, [V, 24, V, 2]),
        ("n_vocab, input_size, output_size", {}, [V, 128, V]),
        ("vocab_size, n_embd, n_head, n_layer, block_size", {"window": 9}, [V, 128, 4, 1, 9]),
        ("V, /, d_model=40, *, numLayers", {}, [V, 40, 1]),
        ("size, emb_size=None, dropout=True", {"dropout": 0.25}, [V, None, True]),
        ("dim", GIVEN, [V]),
        ("size, options=None, rnn=tuple", GIVEN, [V, None, tuple]),
        ("*args, **kwargs", GIVEN, [(V,), {}]),
    ],
)
def test_each_usual_name_is_filled_in(arguments, given, values):
    made = {}
    exec(f"class Network:\n  def __init__(self, {arguments}): self.got = list(locals().values())[1:]", made)
    constructor = NetworkConstructor(made["Network"])
    assert constructor.fault() is None
    assert constructor.make(constructor.with_vocabulary(V, constructor.sizes(given, {}, {}))).got == values


def widths(model):
    cell = model.language_model.network.own.cell
    return cell.input_size, cell.hidden_size


def test_the_sizes_are_kept_for_loading_resuming_mixing_and_fine_tuning(cli, workspace, write, tiny):
    file = write(SIZED, "mine.py")
    words = ["--plugin", file, "train", tiny, "--model", "Sized", "--name", "m", "--width", 12, "--steps", 2]
    assert cli(*words, "--json").json["sizes"]["width"] == 12
    assert widths(workspace.load("m")) == (12, 12)
    assert resume_here(workspace, "m", steps=2).run.curve[-1].step == 4
    assert workspace.load(workspace.mix("m", cache=True).name).next()
    other = write("green newt swims\n")
    assert widths(workspace.train(other, from_="m", steps=1)) == (12, 12)
    with pytest.raises(UserError, match="keeps its width"):
        workspace.train(other, from_="m", width=16, steps=1)
    with pytest.raises(UserError, match=r"Sized.__init__ has no argument that stands for it"):
        workspace.train(tiny, model="Sized", layers=2)


def test_a_default_that_is_changed_later_does_not_change_a_stored_network(workspace, write, tiny):
    source = changed(SIZED, "embed_dim, hidden_dim):", "embed_dim=6, hidden_dim=10):")
    workspace.plug_in(write(source, "mine.py"))
    workspace.train(tiny, name="m", model="Sized", steps=1)
    write(changed(source, "=10", "=20"), "mine.py")
    assert resume_here(workspace, "m", steps=1).status == "done"
    assert widths(workspace.load("m")) == widths(workspace.train(tiny, from_="m", steps=1)) == (6, 10)
    assert widths(workspace.train(tiny, model="Sized", steps=1)) == (6, 20)


@pytest.mark.parametrize(
    ("source", "name", "reason"),
    [
        (changed(SIZED, "hidden_dim):", "hidden_dim, pad_id):"), "Sized", "needs the argument pad_id"),
        (changed(SIZED, "(self, vocab_size, ", "(self, "), "Sized", "no argument for the vocabulary's size"),
        ("class Tri(Bigram):\n  def __init__(self, n, k): pass", "Tri", "needs the arguments n, k"),
        ("class _Draft(Bigram): pass", "_Draft", "is private"),
    ],
)
def test_a_class_that_cannot_be_used_is_refused_with_the_reason(cli, workspace, write, source, name, reason):
    ran = cli("--plugin", write(COUNTING + source, "mine.py"), "train", "starter", "--model", name)
    assert ran.status == 1
    assert reason in ran.err
    with pytest.raises(UserError, match=reason):
        workspace.train("starter", model=name)


def test_the_sizes_go_with_a_network_that_is_shared_without_its_text(workspace, write, tiny):
    workspace.plug_in(write(SIZED, "mine.py"))
    workspace.train(tiny, name="m", model="Sized", width=12, steps=1)
    workspace.export_model("m", "m.zip")
    workspace.import_model("m.zip", "shared")
    assert widths(workspace.load("shared")) == (12, 12)
    assert widths(workspace.train(tiny, from_="shared", steps=1)) == (12, 12)
    with pytest.raises(UserError, match="exported without its training text"):
        workspace.resume("shared", steps=1)


# --set

ADD_K = changed(COUNTING, "    k = 0.05", "    def __init__(self, k): self.k = k")
WITH_CELL = changed(SIZED, "hidden_dim):", "hidden_dim, cell):", "nn.LSTM(", "getattr(nn, cell)(")


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["n=2", "k = 1e-3", "cell=LSTM"], {"n": 2, "k": 0.001, "cell": "LSTM"}),
        (["a=false", "b=True", "c=none", "d='none'"], {"a": False, "b": True, "c": None, "d": "none"}),
        (["sizes=[64, 32], n=2|k=3 pair=1,2"], {"sizes": [64, 32], "n": 2, "k": 3, "pair": (1, 2)}),
        (["text='a b=c' file=my data.txt"], {"text": "a b=c", "file": "my data.txt"}),
        (["n=1", "n=2"], {"n": 2}),
        (["code=open('ran','w')"], {"code": "open('ran','w')"}),
    ],
)
def test_a_value_is_a_literal_or_else_text_and_is_stored_as_it_was_meant(words, values):
    for given in (words, as_words(words), as_words(values)):
        assert repr(assignments(given)) == repr(values)  # so that False is not 0, nor 1.0 a 1


def test_from_python_a_value_must_be_one_that_can_be_stored():
    assert as_words({"k": np.float64(0.5), "cell": "GRU", "n": "2"}) == ("k=0.5", "cell=GRU", "n='2'")
    with pytest.raises(UserError, match="cell cannot be <class 'dict'>"):
        as_words({"cell": dict})


@pytest.mark.parametrize(
    ("model", "words", "reason"),
    [
        ("Sized", [], "needs the argument cell.*Give --set cell=VALUE"),
        ("Sized", ["cel=GRU"], "no argument called cel.*embed_dim, hidden_dim, cell"),
        ("Sized", ["cell=GRU", "vocab_size=9"], "vocab_size is the size of the vocabulary"),
        ("Bigram", ["k"], "Give NAME=VALUE"),
        ("lstm", ["k=1"], "set is not a setting of the lstm model"),
    ],
)
def test_a_wrong_argument_is_refused_before_a_run_is_made(workspace, write, tiny, model, words, reason):
    workspace.plug_in(write(ADD_K + WITH_CELL, "mine.py"))
    with pytest.raises(UserError, match=reason):
        workspace.train(tiny, model=model, set=words)
    assert not workspace.models()


def test_the_arguments_are_those_of_the_file_as_it_is_now(workspace, write, tiny):
    workspace.plug_in(write(ADD_K, "mine.py"))
    write(changed(ADD_K, "k): self.k = k", "alpha): self.k = alpha"), "mine.py")
    assert workspace.train(tiny, model="Bigram", set={"alpha": 1}).next("blue")[0].p == pytest.approx(2 / 9)
    with pytest.raises(UserError, match="Bigram has no argument called k"):
        workspace.train(tiny, model="Bigram", set={"k": 1})


def test_a_counting_model_keeps_its_arguments_and_its_commands_make_it_again(cli, workspace, write, tiny):
    source = changed(ADD_K, "k): self.k = k", "k, vocab_size): self.k, self.size = k, vocab_size")
    file = write(changed(source, "len(self.vocabulary)", "self.size"), "mine.py")
    workspace.plug_in(file)
    workspace.train(tiny, name="m", model="Bigram", set={"k": 0.5})
    [command] = workspace.listing("m").manifest.commands
    assert "--set k=0.5" in shlex.join(command)
    assert workspace.load("m").next("blue")[0].p == pytest.approx(1.5 / 5)
    workspace.delete("m")
    unplug()
    assert cli("--plugin", file, *command).status == 0
    assert workspace.load("m").next("blue")[0].p == pytest.approx(1.5 / 5)


def test_a_counting_model_may_have_a_built_in_base_or_a_config_that_it_can_do_without(workspace, write, tiny):
    with_config = "    def __init__(self, config=None): self.k = config.k if config else 0.5"
    for source in (("Bigram:", "Bigram(dict):", "0.05", "0.5"), ("    k = 0.05", with_config)):
        workspace.plug_in(write(changed(COUNTING, *source), "mine.py"))
        assert workspace.train(tiny, model="Bigram").next("blue")[0].p == pytest.approx(1.5 / 5)


def test_a_network_keeps_its_arguments_for_resuming_sharing_and_fine_tuning(workspace, write, tiny):
    def cell_of(model):
        return type(model.language_model.network.own.cell).__name__, *widths(model)

    workspace.plug_in(write(WITH_CELL, "mine.py"))
    workspace.train(tiny, name="m", model="Sized", set={"cell": "GRU", "hidden_dim": 10}, width=6, steps=1)
    assert resume_here(workspace, "m", steps=1).run.curve[-1].step == 2
    assert cell_of(workspace.load("m")) == ("GRU", 6, 10)
    workspace.export_model("m", "m.zip")
    workspace.import_model("m.zip", "shared")
    for words in ([], ["hidden_dim=10 cell='GRU'"]):
        assert cell_of(workspace.train(tiny, from_="shared", set=words, steps=1)) == ("GRU", 6, 10)
    with pytest.raises(UserError, match="keeps its cell when it is fine-tuned, so that cannot be LSTM"):
        workspace.train(tiny, from_="m", set="cell=LSTM", steps=1)


def test_check_gives_each_class_the_arguments_that_it_takes_and_goes_on_past_one_that_lacks_some(
    cli, write, tiny
):
    ran = cli("check", write(WITH_CELL + ADD_K, "mine.py"), tiny, "--set", "k=0.5", "--set", "kk=1", "--json")
    rows = [json.loads(line) for line in ran.out.splitlines()]
    [failed] = [row for row in rows if not row["holds"]]
    assert (failed["model"], failed["check"]) == ("Sized", "runs")
    assert "--set cell=VALUE" in failed["detail"]
    assert sum(row["model"] == "Bigram" for row in rows) == 8
    assert "No class of it has an argument called kk." in failed["not_checked"]


def blueprint_of(write, source, **given):
    [plugin], _misfits = plugins_in(write(source, "mine.py"))
    plugin.check_arguments(given.get("set", []))
    return Blueprint(plugin, given, {})


def test_an_argument_with_the_name_of_a_size_may_be_given_something_else(write):
    source = changed(SIZED, "hidden_dim):", "hidden_dim, rnn):", "nn.LSTM(", "getattr(nn, rnn)(")
    assert type(blueprint_of(write, source, set=["rnn=GRU"], width=4)(V).own.cell).__name__ == "GRU"


# Config objects

SHAPE = CONFIGURED[CONFIGURED.index("@dataclass") : CONFIGURED.index("class Mixer")]
CONFIGS = {
    "a dataclass": CONFIGURED,
    "a frozen one": changed(CONFIGURED, "@dataclass", "@dataclass(frozen=True)"),
    "class attributes": changed(CONFIGURED, "@dataclass\n", ""),
    "set in __init__": changed(
        CONFIGURED,
        SHAPE,
        "class Config:\n  def __init__(self): self.n_embd, self.block_size, self.gain = 24, 16, 1.0\n",
    ),
    "a dictionary": re.sub(
        r"config\.(\w+)",
        r"config['\1']",
        changed(CONFIGURED, SHAPE, "CONFIG = {'n_embd': 24, 'block_size': 16, 'gain': 1.0}\n"),
    ),
    "beside others": changed(
        CONFIGURED,
        "@dataclass",
        "class Options(dict): pass\n@dataclass\nclass TrainConfig:\n  epochs: int\n@dataclass",
    ),
}


def shape_of(network):
    """Its vocabulary's size, its width, its context length and its layer's gain."""
    own = network.own
    return *own.tokens.weight.shape, len(own.places.weight), own.mixer.gain


@pytest.mark.parametrize("config", CONFIGS)
def test_a_configs_fields_have_their_defaults_or_what_the_flags_give(write, config):
    assert shape_of(blueprint_of(write, CONFIGS[config])(V)) == (V, 24, 16, 1.0)
    assert shape_of(blueprint_of(write, CONFIGS[config], width=8, set=["gain=2"])(V)) == (V, 8, 16, 2)


def test_with_no_config_class_the_fields_are_those_that_the_network_and_its_layers_read(write):
    source = changed(CONFIGURED, SHAPE, "@dataclass\nclass TrainConfig:\n  epochs: int\n")
    with pytest.raises(UserError, match="needs the argument gain,"):
        blueprint_of(write, source)
    assert shape_of(blueprint_of(write, source, set=["gain=2"])(V)) == (V, 128, 32, 2)


def test_the_sizes_of_a_published_model_give_way_to_small_ones_unless_they_are_asked_for(write):
    source = changed(CONFIGURED, "= 24", "= 768", "= 16", "= 1024")
    assert shape_of(blueprint_of(write, source)(V)) == (V, 128, 32, 1.0)
    assert shape_of(blueprint_of(write, source, set=["n_embd=768"], window=40)(V)) == (V, 768, 40, 1.0)
