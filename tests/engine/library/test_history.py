"""A run's checkpoints, from Python and from the shell, and runs laid over each other."""

import itertools
import math
import os
from dataclasses import replace
from unittest import mock

import pytest

from engine import UserError
from engine.library import overlay
from engine.library.curves import learning_curves
from engine.library.history import Piece
from engine.library.retraining import settings_to_repeat, training_text
from engine.training import loop
from tests.support.runs import weights
from tests.support.texts import TALES, piped

SMALL = {"model": "lstm", "width": 16, "steps": 4}
KEYS = "model step epoch seconds train_perplexity valid_perplexity gradient_norm sample best kept copied"


def test_a_default_run_keeps_eight_or_more_from_step_0_and_closer_together_early_on(workspace, step_clock):
    workspace.train(piped(TALES[:9000]), name="net", model="lstm", width=16)
    rows = workspace.history("net")
    gaps = [after.step - before.step for before, after in itertools.pairwise(rows)]
    assert len(rows) >= 8
    assert rows[0].step == 0
    assert gaps[0] < gaps[-2] / 2
    assert all(row.kept for row in rows)
    assert sum(row.best for row in rows) == 1


@pytest.mark.parametrize("name", ["lstm", "feedforward", "transformer"])
def test_each_checkpoint_loads_the_weights_that_were_measured_there(zoo, name):
    rows = zoo.history(name)
    assert len({row.valid_perplexity for row in rows}) == len(rows) > 3
    for row in rows:
        model = zoo.load(name, at=row.step)
        valid = model.corpus.valid
        perplexity = math.exp(-model.language_model.score(valid.ids)[valid.known].mean())
        assert perplexity == pytest.approx(row.valid_perplexity, rel=1e-4)
        assert model.name == zoo.load(f"{name}@{row.step}").name == f"{name}@{row.step}"
    assert zoo.load(name, "last").step == rows[-1].step


def test_keeping_checkpoints_and_their_samples_changes_no_weight(workspace, monkeypatch):
    options = SMALL | {"steps": 40, "dropout": 0.3}
    workspace.train("starter", name="keeps", **options)
    monkeypatch.setattr(loop, "keep_for_rewinding", lambda *arguments: ())
    monkeypatch.setattr(loop, "checkpoint_sample", lambda *arguments: "")
    workspace.train("starter", name="bare", **options)
    assert weights(workspace, "keeps") == weights(workspace, "bare")


def test_every_sample_is_drawn_with_the_runs_one_seed(workspace):
    workspace.train("starter", name="still", rate=1e-9, **SMALL)
    assert len({row.sample for row in workspace.history("still")}) == 1


def test_the_commands_list_and_use_checkpoints(cli, adopt, workspace, write):
    adopt("lstm", "kn")
    rows = cli("history", "lstm", "--json").rows
    assert list(rows[0]) == KEYS.split()
    assert (rows[0]["gradient_norm"], rows[0]["epoch"]) == (None, 0)
    assert all(row["gradient_norm"] > 0 for row in rows[1:])
    assert "lstm: It is still improving" in cli("history", "lstm").out
    assert "nothing to rewind" in cli("history", "kn").err

    text = write("The cat sat on the wall.")
    for command, *rest in (["next"], ["generate", "--seed", 1], ["score", "The cat"], ["eval", text]):
        first, named, best, plain = (
            cli(command, name, *rest, *at, "--json").json
            for name, *at in (["lstm", "--at", 0], ["lstm@0"], ["lstm", "--at", "best"], ["lstm"])
        )
        assert first == named != best == plain
    steps = ", ".join(str(row["step"]) for row in rows)
    assert (
        f"no checkpoint at step 1. The steps that it has kept are: {steps}."
        in cli("next", "lstm", "--at", 1).err
    )
    assert "Give a step, best or last" in cli("next", "lstm", "--at", "first").err
    ranked = cli("compare", "lstm@0", "lstm", "--samples", 2, "--json").rows
    assert [row["name"] for row in ranked] == ["lstm", "lstm@0"]

    assert "Freed" in cli("history", "lstm", "--drop").err
    assert [row["kept"] for row in cli("history", "lstm", "--json").rows] == [row["best"] for row in rows]


def test_a_plot_names_the_best_and_the_shape(cli, adopt, tmp_path):
    adopt("lstm", "rnn", "list-lstm")
    assert cli("history", "lstm", "--plot", "one.svg").status == 0
    assert all(
        words in (tmp_path / "one.svg").read_text() for words in ("best", "still improving", "gradient norm")
    )
    assert "--force" in cli("history", "lstm", "--plot", "one.svg").err
    assert cli("history", "lstm", "rnn", "--plot", "two.svg", "--by", "seconds").status == 0
    assert "rnn, width 16, steps 8" in (tmp_path / "two.svg").read_text()
    assert "different texts" in cli("history", "lstm", "list-lstm", "--plot", "three.svg").err


def test_the_curves_begin_at_step_0_and_star_the_best(zoo):
    run = zoo.listing("lstm").run
    plot = learning_curves("lstm", run, None, {})
    assert plot.series[0].points[0][0] == 0
    assert plot.landmarks[0].point == (run.best.step, math.exp(run.best.valid_loss))


@pytest.mark.parametrize(
    ("change", "legend"),
    [
        ({"rate": 0.5}, ["rate 0.01", "rate 0.5"]),
        ({"clip": 1}, ["clip 0", "clip 1"]),
        ({"seed": 3}, ["seed 0", "seed 3"]),
        ({"model": "gru"}, ["lstm", "gru"]),
        ({"recipe": "textbook", "clip": 0}, ["tuned", "textbook"]),
        ({}, ["first", "second"]),
    ],
)
def test_the_legend_is_what_differs(workspace, change, legend):
    workspace.train("starter", name="first", rate=0.01, **SMALL)
    first = workspace.listing("first")
    workspace.train("starter", name="second", **settings_to_repeat(first) | change)
    for by in overlay.AXES:
        validation, _training, gradient = overlay.overlay(workspace.models(), {}, by)
        assert [each.name for each in validation.series] == [each.name for each in gradient.series] == legend
        assert validation.series[0].points[-1][0] == getattr(first.run.curve[-1], by)


def test_a_run_is_repeated_from_its_own_copy_of_the_text(workspace, write):
    path = write(TALES[:9000])
    workspace.train(path, name="first", model="gru", steps=5, seed=2, recipe="textbook")
    path.unlink()
    first = workspace.listing("first")
    assert settings_to_repeat(first)["width"] == first.run.sizes["width"]
    workspace.train(training_text(workspace.home, first), name="again", **settings_to_repeat(first))
    assert weights(workspace, "again") == weights(workspace, "first")


def test_a_fine_tuned_run_is_repeated_from_its_base_and_a_mixture_is_not(workspace, adopt, write):
    adopt("lstm", "mix")
    workspace.train(write(TALES[:9000] + " Zebras hum."), name="first", from_="lstm", steps=3)
    first = workspace.listing("first")
    workspace.train(training_text(workspace.home, first), name="again", **settings_to_repeat(first))
    assert weights(workspace, "again") == weights(workspace, "first")
    os.utime(write("Another text."), (first.corpus.read_at + 9,) * 2)
    with pytest.raises(UserError, match="cannot be read again as it was"):
        training_text(workspace.home, first)
    workspace.delete("lstm")
    workspace.train("starter", name="lstm", **SMALL)
    with pytest.raises(UserError, match="lstm has changed since first"):
        training_text(workspace.home, first)
    with pytest.raises(UserError, match="cannot be trained again"):
        settings_to_repeat(workspace.listing("mix"))


def test_a_checkpoint_is_its_own_weights_though_a_kill_left_the_best_ahead_of_the_log(workspace, monkeypatch):
    monkeypatch.setattr(loop, "checkpoint_sample", mock.Mock(side_effect=["a", "b", UserError("Cut.")]))
    with pytest.raises(UserError):
        workspace.train("starter", name="cut", **SMALL)
    last = workspace.history("cut")[-1]
    model = workspace.load("cut", last.step)
    valid = model.corpus.valid
    assert last.best
    assert -model.language_model.score(valid.ids)[valid.known].mean() == pytest.approx(
        math.log(last.valid_perplexity)
    )


def test_a_command_for_whole_models_says_that_a_checkpoint_is_not_one(cli, adopt):
    adopt("lstm")
    for words in (["delete"], ["resume"], ["history"], ["export", "a.zip"], ["mix", "--cache"]):
        assert (
            "is one checkpoint, and this takes a whole model. Name lstm."
            in cli(words[0], "lstm@0", *words[1:]).err
        )
    assert "has a step already" in cli("next", "lstm@0", "--at", 60).err


def test_only_the_text_that_it_was_given_counts_as_seen(workspace):
    model = workspace.train("starter", train_tokens=100, **SMALL)
    train = model.corpus.train
    assert model.copies.mark(train[:100]).all()
    assert not model.copies.mark(train[5000:5100]).any()
    assert not model.evaluate(text=TALES[20_000:25_000]).trained_on


@pytest.mark.parametrize(("name", "memorised"), [("lstm", True), ("list-lstm", False)])
def test_in_a_list_it_takes_more_copying_to_count_as_memorised(zoo, name, memorised):
    pieces = (Piece("a", True),) * 3 + (Piece("b", False),) * 2
    assert replace(zoo.history(name)[0], pieces=pieces).is_memorised == memorised


def test_the_setting_that_tells_two_like_runs_apart_comes_early(workspace, adopt):
    adopt("transformer")
    for clip in (1, 2):
        workspace.train("starter", name=f"at-{clip}", recipe="textbook", rate=0.01, clip=clip, **SMALL)
    found = overlay.differences(workspace.models())
    assert [found[name][:2] for name in ("at-1", "at-2")] == [["lstm", "clip 1"], ["lstm", "clip 2"]]
