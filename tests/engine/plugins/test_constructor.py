"""A network's sizes are filled in by their names, and kept with it."""

import pytest

from engine import UserError
from engine.plugins.constructor import Constructor
from tests.support.plugins import COUNTING, SIZED, changed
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
        ("*args, **kwargs", GIVEN, [(V,), {}]),
    ],
)
def test_each_usual_name_is_filled_in(arguments, given, values):
    made = {}
    exec(f"class Network:\n  def __init__(self, {arguments}): self.got = list(locals().values())[1:]", made)
    constructor = Constructor(made["Network"])
    assert constructor.fault() is None
    assert constructor.make(constructor.values(V, constructor.sizes(given, {}))).got == values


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
        (changed(SIZED, "x, state=None", "x"), "Sized", "forward that does not take"),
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
