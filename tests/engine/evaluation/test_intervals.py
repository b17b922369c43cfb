"""A 95% interval must hold the truth about 95 times in 100. Each case draws texts whose truth is known."""

import numpy as np
import pytest

from engine.evaluation.intervals import Losses, middle_95, resampled_means

TEXTS = 300
MEAN_LOSSES = 4, 6  # of two models, in nats


def normal(rng, count):
    return rng.normal(size=count)


def correlated(share):
    """Each keeps this share of the one before it."""

    def draw(rng, count):
        kernel = share ** np.arange(200) * np.sqrt(1 - share**2)
        return np.convolve(rng.normal(size=count + 199), kernel, "valid")

    return draw


def heavy_tailed(rng, count):
    return rng.standard_t(3, count) / np.sqrt(3)


def skewed(rng, count):
    return rng.exponential(size=count) - 1


def in_sequences(count, difficulty, length=20):
    """Sequences of uneven length, whose tokens share their sequence's difficulty."""

    def draw(rng):
        lengths = rng.geometric(1 / length, count) + 2
        return np.repeat(difficulty(rng, count), lengths), np.cumsum(lengths) - lengths

    return draw


def in_one_sequence(tokens):
    """As with `--unit none`: the sentences are there, but unmarked."""
    return lambda rng: (correlated(0.9)(rng, tokens), np.array([0]))


def one_huge_sequence_and_many_small(rng):
    return correlated(0.9)(rng, 3000), np.append(np.arange(0, 200, 5), 200)


CASES = {
    "many sequences": in_sequences(300, normal),
    "few sequences": in_sequences(12, normal),
    "five sequences": in_sequences(5, normal, length=40),
    "few long sequences": in_sequences(8, normal, length=300),
    "correlated neighbours": in_sequences(200, correlated(0.5)),
    "long subjects": in_sequences(1000, correlated(0.9), length=4),
    "heavy tails": in_sequences(60, heavy_tailed),
    "skewed": in_sequences(60, skewed),
    "no sequences": in_one_sequence(4000),
    "no sequences, and short": in_one_sequence(600),
    "one huge sequence": one_huge_sequence_and_many_small,
}


@pytest.mark.parametrize("case", CASES)
def test_the_intervals_of_a_perplexity_and_of_a_gap_cover_the_truth(case):
    rng = np.random.default_rng(0)
    truths = np.exp(MEAN_LOSSES[0]), np.exp(MEAN_LOSSES[1]) - np.exp(MEAN_LOSSES[0])
    covered = []
    for _ in range(TEXTS):
        difficulty, starts = CASES[case](rng)
        counted = rng.random(len(difficulty)) > 0.05
        losses = [mean + 0.6 * difficulty + skewed(rng, len(difficulty)) for mean in MEAN_LOSSES]
        better, worse = (resampled_means(Losses(each * counted, counted * 1, starts)) for each in losses)
        if better is not None:
            intervals = middle_95(np.exp(better)), middle_95(np.exp(worse) - np.exp(better))
            covered.append([low < truth < high for truth, (low, high) in zip(truths, intervals, strict=True)])
    assert len(covered) > 0.7 * TEXTS
    # Where a subject lasts for a fifth of a block, neighbouring blocks share a little.
    expected = 0.91 if case == "long subjects" else 0.95
    assert np.mean(covered, axis=0) == pytest.approx([expected] * 2, abs=0.035)


def test_with_independent_sequences_it_is_as_wide_as_the_textbooks():
    rng, half_widths = np.random.default_rng(0), []
    for _ in range(50):
        losses = Losses(np.repeat(normal(rng, 400), 5), np.ones(2000, int), np.arange(0, 2000, 5))
        low, high = middle_95(resampled_means(losses))
        half_widths.append((high - low) / 2)
    assert np.mean(half_widths) == pytest.approx(2.09 / np.sqrt(400), rel=0.06)  # Student's t, for 20 blocks


@pytest.mark.parametrize(("tokens", "sequences"), [(1, 1), (400, 1), (400, 2)])
def test_a_text_with_too_few_blocks_gets_none(tokens, sequences):
    starts = np.arange(sequences) * tokens // sequences
    assert resampled_means(Losses(np.arange(tokens) / 10, np.ones(tokens, int), starts)) is None
