import re
import textwrap
from dataclasses import replace

import numpy as np
import pytest

from engine.lab import memory
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import about_as_close, decoding, row_of
from engine.lab.experiments import EXPERIMENTS
from engine.lab.neurons import liveliest_start
from engine.lab.result import spans_of
from engine.lab.settings import LabSettings
from engine.lab.sparsity import sparsity
from engine.lab.strategies import repeats

FEW = Conditions(LabSettings(samples=5))


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_headline_has_two_lines_and_two_numbers_at_most(zoo, name):
    models = ["lstm", "kn", "bigram"] if EXPERIMENTS[name].compares else ["lstm"]
    [result] = EXPERIMENTS[name].run([zoo.load(each) for each in models], FEW, lambda share, stage: None)
    assert len(textwrap.wrap(result.headline, 76)) <= 2
    assert len(re.findall(r"\d[\d,.]*", result.headline)) <= 2


def test_the_five_strategies_are_rows_of_the_whole_and_the_headline_is_about_them(zoo):
    whole = decoding(zoo.load("kn"), FEW)
    brief = decoding(zoo.load("kn"), replace(FEW, in_brief=True))
    assert brief.chart.names == ["real text", "greedy", "beam 8", "temperature 0.7", "top-k 40", "top-p 0.95"]
    assert all(row.metrics == row_of(whole.rows, row.strategy).metrics for row in brief.rows)
    best = min(brief.rows[1:], key=lambda row: row.distance)
    assert f"Of these five, {best.strategy.label} is closest" in brief.headline
    assert ("not significantly" in brief.headline) == bool(about_as_close(brief.rows))
    assert f"only {brief.rows[1].distinct_2:.0%} of its bigrams" in brief.headline

    perplexity, distinct, loops = brief.chart.measures
    assert perplexity.values == [row.perplexity for row in brief.rows]
    assert distinct.reference == brief.rows[0].distinct_2
    assert loops.values == [row.repetition for row in brief.rows]


def test_a_lead_is_in_the_headline_only_as_far_as_it_is_significant(zoo):
    kn = zoo.load("kn")
    assert "lead is not significant" in compare([kn, kn], FEW).headline
    result = compare([zoo.load("bigram"), kn], FEW)
    assert result.rows[1].gap_interval[0] > 0
    assert result.headline.startswith("kn predicts best.")
    assert result.chart.measures[0].intervals == [row.interval for row in result.rows]


def test_what_sparsity_marks_as_copied_is_in_the_training_text(zoo):
    model = zoo.load("kn")
    training = model.codec.decode(model.corpus.train.tolist())
    examples = sparsity(model, FEW).chart.examples
    assert not any(example.marked for example in examples[0])
    for example in examples[-1]:
        (start, _), *_, (_, stop) = example.marked[:6]
        assert example.text[start:stop].strip() in training


def test_a_phrase_is_marked_when_it_comes_again_and_not_the_first_time():
    assert repeats([1, 2, 3, 9, 1, 2, 3, 8, 2], 3) == [False] * 4 + [True] * 3 + [False] * 2
    assert spans_of(["The", " cat", "", " sat"], [False, True, False, True]) == [(3, 7), (7, 11)]


@pytest.mark.parametrize("name", ["kn", "feedforward"])
def test_a_line_goes_flat_where_measuring_every_context_says_that_it_does(zoo, monkeypatch, name):
    result = memory.memory([zoo.load(name)], FEW)
    points = result.plots[0].series[0].points
    elbow = next(x for x, y in points if y == pytest.approx(points[-1][1]))
    assert f"sees only the last {elbow} tokens" in result.headline

    monkeypatch.setattr(memory, "_CONTEXTS", (*range(1, 10), 200))
    rows = memory.memory([zoo.load(name)], FEW).rows
    assert elbow == next(row.context for row in rows if row.loss == pytest.approx(rows[-1].loss))


def test_a_neurons_passage_is_from_where_the_scoring_half_goes_in_and_out():
    switching = np.arange(600) // 10 % 2 == 0
    truth = np.concatenate([switching, np.ones(3000, bool), switching, np.zeros(1000, bool)])
    assert 3590 <= liveliest_start(truth) <= 3660
