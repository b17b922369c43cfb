"""The intervals that `compare` gives, from the text to the row, and the conclusions that rest on them."""

from dataclasses import replace

import numpy as np
import pytest

from engine.lab import compare as compare_lab
from engine.lab.compare import compare, describe_lead
from engine.lab.conditions import Conditions
from engine.lab.settings import LabSettings
from tests.support.texts import given_text, in_words, piped

WORDS = ["a", "be", "cat", "door", "eagle", "forest", "granite", "hedgehog"]


@pytest.fixture(autouse=True)
def no_samples(monkeypatch):
    monkeypatch.setattr(compare_lab, "samples", lambda *_, **options: [])


def lines(rng, count, steepness=None):
    """Every four lines have a subject, which leans on the short words or on the long ones."""
    written = []
    for number in range(count):
        if number % 4 == 0:
            weights = np.exp(-(steepness or rng.uniform(-0.2, 0.8)) * np.arange(len(WORDS)))
        written.append(" ".join(rng.choice(WORDS, rng.integers(3, 9), p=weights / weights.sum())))
    return "\n".join(written) + "\n"


def unigram(workspace, name, steepness, tokens="word"):
    text = piped(lines(np.random.default_rng(0), 90, steepness))
    return workspace.train(text, name=name, order=1, smoothing="add", tokens=tokens, unit="line")


def on(text):
    return Conditions(LabSettings(samples=2), given_text(text))


@pytest.mark.parametrize(("tokens", "ranked_by"), [("word", "perplexity"), ("char", "bits_per_character")])
def test_the_gap_interval_covers_the_gap_on_endless_text(workspace, tokens, ranked_by):
    rng = np.random.default_rng(1)
    models = [unigram(workspace, "best", 0.3), unigram(workspace, "other", 1.0, tokens)]
    best, other = compare(models, on(lines(rng, 16_000))).rows
    assert (other.model, other.ranked_by, best.gap_interval) == ("other", ranked_by, None)
    covered = []
    for _ in range(150):
        rows = {row.model: row for row in compare(models, on(lines(rng, 120))).rows}
        (low, high), (own_low, own_high) = rows["other"].gap_interval, rows["best"].interval
        covered.append([low < other.score - best.score < high, own_low < best.perplexity < own_high])
    assert np.mean(covered, axis=0) == pytest.approx([0.94, 0.94], abs=0.045)


def test_the_gap_to_a_far_worse_model_is_as_unsure_as_that_models_perplexity(cli, adopt):
    adopt("kn", "bigram")
    best, worse = cli("compare", "kn", "bigram", "--json").rows
    low, high = worse["gap_interval"]
    assert best["gap_interval"] is None
    assert f"interval of {low:,.2f} to {high:,.2f}" in worse["conclusion"]
    assert high - low >= np.ptp(worse["interval"]) - np.ptp(best["interval"]) > 0


def test_a_lead_in_bits_that_is_not_significant_names_no_winner(workspace):
    """Seven letters of context tell no more than six."""
    text = piped(lines(np.random.default_rng(0), 90, 0.3))
    models = [workspace.train(text, order=n, tokens="char", unit="line") for n in (7, 8)]
    result = compare([*models, unigram(workspace, "words", 3.0)], on(lines(np.random.default_rng(5), 30)))
    assert result.rows[1].ranked_by == "bits_per_character"
    assert result.rows[1].gap_interval[0] < 0 < result.rows[1].gap_interval[1]
    assert "its lead is not significant" in str(result.conclusion)
    assert "best" not in str(result.conclusion)


def test_the_best_model_must_be_significantly_ahead_of_the_third_too(workspace):
    models = [unigram(workspace, name, steepness) for name, steepness in (("a", 0.3), ("b", 1), ("c", 2))]
    gaps = {"a": None, "b": (1, 2), "c": (-1, 9)}
    rows = compare(models, on(lines(np.random.default_rng(1), 200))).rows
    conclusion = describe_lead([replace(row, gap_interval=gaps[row.model]) for row in rows])
    assert conclusion.startswith("a ranks first, but its lead is not significant.")
    assert "for c." in conclusion


def test_a_difference_that_is_only_rounding_is_not_significant(workspace):
    models = [unigram(workspace, name, 1) for name in "ab"]
    best, other = compare(models, on(lines(np.random.default_rng(1), 200))).rows
    assert "not significant" in describe_lead([best, replace(other, gap_interval=(1e-9, 2e-9))])
    assert "lead is significant" in describe_lead([best, replace(other, gap_interval=(0.01, 0.02))])


def test_a_short_text_gets_no_interval_and_says_why(workspace):
    models = [unigram(workspace, "a", 0.3), unigram(workspace, "b", 2)]
    result = compare(models, on(" ".join(lines(np.random.default_rng(1), 40).split())))
    assert [(row.interval, row.gap_interval) for row in result.rows] == [(None, None)] * 2
    assert "too short to test the difference" in str(result.conclusion)
    assert "too short for a 95% interval" in in_words(result.notes)
    assert "interval" not in result.plots[0].x_label
