"""The training curve and the validation curve are measured alike, and a plot gives a model one perplexity."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from engine.corpus.tokenisers.base import END
from engine.library.curves import Baseline, learning_curves
from engine.store.events import Checkpoint, Run
from engine.training.validation import training_sample
from tests.support.runs import resume_here
from tests.support.texts import TALES, piped

STORY = TALES[:6000]


@pytest.mark.parametrize("kind", ["lstm", "transformer", "feedforward"])
def test_the_training_loss_is_that_of_the_kept_weights_with_no_dropout(workspace, kind):
    """Validated on its own training text, it has two curves of the same tokens, but for the rarest."""
    model = workspace.train(piped(STORY), valid=piped(STORY), model=kind, width=16, dropout=0.6, epochs=4)
    ids = model.corpus.train
    losses = -model.language_model.score(ids)
    kept = [point for point in model.run.curve if point.best][-1]
    assert kept.train_share == 1
    assert kept.valid_loss == pytest.approx(losses.mean())
    assert kept.train_loss == pytest.approx(losses[np.bincount(ids)[ids] > 1].mean())


def test_the_training_curve_lies_under_the_validation_curve(workspace):
    _, *points = workspace.train("starter", model="lstm", width=32, dropout=0.5, steps=120).run.curve
    assert len(points) > 3
    assert all(point.train_loss < point.valid_loss for point in points)


def test_the_sample_of_a_list_is_of_whole_items_from_all_over_it(workspace):
    corpus = workspace.read(piped("\n".join(f"{n:05}" for n in range(10_000))), tokens="char", unit="line")
    sample = training_sample(corpus, 2500)
    items = corpus.vocabulary.decode(sample.ids.tolist()).split()
    assert len(sample.ids) == pytest.approx(2500, rel=0.1)
    assert sample.ids[-1] == END
    assert {len(item) for item in items} == {5}
    assert len({item[:3] for item in items}) > 80


@pytest.mark.parametrize(
    ("share", "labels"), [(1, ["validation", "n-gram 264.5"]), (0.13, ["validation", "n-gram"])]
)
def test_the_ngram_has_a_number_only_on_the_whole_validation_text(share, labels):
    run = Run(curve=(Checkpoint(10, 5.0, 5.5, True, "", valid_share=share, train_share=0.1),))
    plot = learning_curves("net", run, Baseline("kn", 264.5), {})
    assert [series.name for series in plot.series] == [*labels, "training"]


def test_an_older_runs_training_curve_says_how_it_was_measured_and_is_not_joined_to_the_new(workspace, home):
    shutil.copytree(Path(__file__).parents[2] / "fixtures/format-2/models/lstm", home / "models/lstm")
    before = workspace.listing("lstm").run
    assert learning_curves("lstm", before, None, {}).series[-1].name == "training, with dropout on"
    training = learning_curves("lstm", resume_here(workspace, "lstm", steps=3).run, None, {}).series[-1]
    assert training.name == "training"
    assert min(step for step, _ in training.points) > before.curve[-1].step
