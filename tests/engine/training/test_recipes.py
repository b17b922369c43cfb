"""The textbook recipe, clipping, and the presets that show what they are for."""

import numpy as np
import pytest

from engine import UserError
from engine.book import train as book
from engine.corpus.tokenisers.base import END
from engine.library.curves import gradient_peaks
from engine.runs.presets import EXPLODING, PRESETS, TOO_HIGH
from engine.training import plain
from engine.training.batches import with_less_training_text
from engine.training.trend import Shape, trend_of
from engine.training.tuned.learner import TunedLearner
from tests.support.networks import BUILT_IN
from tests.support.runs import resume_here, stop_after, weights

SMALL = {"name": "net", "width": 16, "steps": 12}


@pytest.mark.parametrize("kind", BUILT_IN)
def test_the_textbook_recipe_takes_every_step_by_the_book(workspace, monkeypatch, kind):
    calls = []

    def train_step(*arguments):
        calls.append((*arguments[-2:], *book.train_step(*arguments)))
        return calls[-1][2:]

    monkeypatch.setattr(plain, "train_step", train_step)
    monkeypatch.delattr(TunedLearner, "step")
    run = workspace.train("starter", model=kind, recipe="textbook", clip=0.5, **SMALL).run
    assert [call[:2] for call in calls] == [(0.003, 0.5)] * 12
    assert [norm for _step, norm in gradient_peaks(run)] == [call[3] for call in calls]
    assert run.curve[-1].valid_loss < run.curve[0].valid_loss


@pytest.mark.parametrize("optimiser", ["adamw", "sgd"])
def test_a_textbook_run_resumes_to_the_weights_of_an_unbroken_one(workspace, monkeypatch, optimiser):
    options = SMALL | {"model": "lstm", "recipe": "textbook", "optimiser": optimiser, "dropout": 0.2}
    workspace.train("starter", **options | {"name": "unbroken"})
    stop_after(monkeypatch, plain.PlainLearner, steps=5, stop=lambda: workspace.stop("net"))
    workspace.train("starter", **options)
    assert workspace.listing("net").status == "paused"
    resume_here(workspace, "net")
    assert weights(workspace, "net") == weights(workspace, "unbroken")


@pytest.mark.parametrize("recipe", ["tuned", "textbook"])
def test_clipping_changes_a_run_only_if_the_gradient_reaches_the_bound(workspace, recipe):
    for clip in (0, 1e6, 0.01):
        workspace.train("starter", model="rnn", recipe=recipe, clip=clip, **SMALL | {"name": f"at-{clip}"})
    assert weights(workspace, "at-0") == weights(workspace, "at-1000000.0") != weights(workspace, "at-0.01")


def test_the_tuned_recipe_has_no_choice_of_optimiser(workspace):
    with pytest.raises(UserError, match="Give --recipe textbook too"):
        workspace.train("starter", model="lstm", optimiser="sgd")


@pytest.mark.parametrize(("preset", "cure"), [(TOO_HIGH, {"rate": 0.003}), (EXPLODING, {"clip": 0.25})])
def test_a_preset_diverges_on_the_starter_and_its_one_change_cures_it(workspace, preset, cure):
    options = PRESETS[preset].options
    with pytest.raises(UserError, match="Training diverged") as failure:
        workspace.train("starter", name="broken", **options)
    assert ("--clip 0.25" in str(failure.value)) == (preset == EXPLODING)
    broken = workspace.listing("broken").run
    assert trend_of(broken.curve).shape is Shape.DIVERGING
    norms = [norm for _step, norm in gradient_peaks(broken)]
    assert max(norms) > 10 * norms[0]
    assert workspace.train("starter", **options | cure).run.valid_perplexity < 60


def test_a_little_of_a_text_is_its_beginning_and_of_a_list_is_from_all_through(zoo):
    tales, words = zoo.load("kn").corpus, zoo.load("list-kn").corpus
    less = with_less_training_text(tales, 500)
    assert np.array_equal(less.train, tales.train[:500])
    assert np.array_equal(less.valid.ids, tales.valid.ids)
    ids = with_less_training_text(words, 500).train
    items, taken = (list(words.vocabulary.written_sequences(each))[:-1] for each in (words.train, ids))
    assert 400 < len(ids) < 600
    assert ids[-1] == END
    assert set(taken) <= set(items)
    assert set(taken) & set(items[-30:])
