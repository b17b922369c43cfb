import math

import numpy as np
import pytest

from engine.models.mixture import interpolate
from engine.training.mixture import fit_weights
from tests.support.texts import piped


@pytest.mark.parametrize(("unit", "characters"), [("line", 4), ("paragraph", 5), ("none", 4)])
def test_bits_per_character_by_hand(workspace, unit, characters):
    """Each of four tokens has probability 1/4, or 2 bits. A paragraph's end stands for two line breaks."""
    model = workspace.train(piped("abc\n"), tokens="char", unit=unit, order=1, smoothing="mle")
    assert model.evaluate(text="cab\n").bits_per_character == pytest.approx(2 * 4 / characters)


def test_reset_scores_each_sequence_as_if_it_were_the_first(zoo):
    model = zoo.load("lstm")
    sentences = ["The cat sat on the wall.", "It was not a good day."]
    alone = [model.evaluate(text=sentence) for sentence in sentences]
    loss = sum(each.tokens * math.log(each.perplexity) for each in alone) / sum(each.tokens for each in alone)
    reset, carried = (
        model.evaluate(text=" ".join(sentences), reset=reset).perplexity for reset in (True, False)
    )
    assert reset == pytest.approx(math.exp(loss), rel=1e-5)
    assert carried != pytest.approx(reset, rel=1e-4)


def test_a_neural_cache_takes_the_sharpness_that_validates_best(zoo):
    model = zoo.load("mix")
    valid, parts = model.corpus.valid, [part.model for part in model.language_model.components]
    others = [part.score(valid.ids)[valid.known] for part in parts[:-1]]
    perplexities = []
    for scores in parts[-1].score_each(valid.ids, (3, 5, 7, 9, 11, 14, 20)):
        stack = np.stack([*others, scores[valid.known]])
        perplexities.append(np.exp(-interpolate(stack, fit_weights(stack)).mean()))
    assert model.run.valid_perplexity == pytest.approx(min(perplexities), rel=1e-6)
    assert max(perplexities) > 1.0001 * min(perplexities)
