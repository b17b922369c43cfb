"""The tree that the app draws is that of the book's beam search, with the model's own probabilities."""

import math

import numpy as np
import pytest

from engine.book.beam import beam_search
from engine.decoding.settings import PURE_SAMPLING, Sampler
from engine.playground.beam_trace import RUNNERS_UP, Fate, trace_beam

#: After "go", "left" is the more probable word, but "right" has the more probable ending.
FORK = (
    "go left a\n" * 2 + "go left b\n" * 2 + "go left c\n" * 2 + "go right home\n" * 3 + "go right back\n" * 2
)


def traced(model, prompt, width, sampler=PURE_SAMPLING):
    context = model.codec.encode_prompt(prompt).ids.tolist()
    return context, trace_beam(model.language_model, context, None, width, sampler)


def words(node):
    return " ".join(each.token for each in node.path)


def test_a_search_worked_by_hand(workspace, write):
    model = workspace.train(write(FORK), order=2, smoothing="mle")
    _, trace = traced(model, "go", 2)
    first, second, third = trace.steps
    assert [(words(node), node.fate) for node in first.nodes] == [("left", Fate.LIVE), ("right", Fate.LIVE)]
    assert first.best is first.greedy
    assert [math.exp(node.path_log_prob) * 11 for node in second.nodes] == pytest.approx([3, 2, 2, 2, 2])
    assert [node.fate for node in second.nodes] == [Fate.LIVE] * 2 + [Fate.PRUNED] * 3
    assert (words(second.best), math.exp(second.best.log_prob)) == ("right home", pytest.approx(3 / 5))
    assert (words(second.greedy), second.is_settled) == ("left a", False)
    assert (words(third.best), third.is_settled) == ("right home </s>", True)
    assert trace.by_total.node is third.best


@pytest.mark.parametrize("name", ["kn", "lstm", "mix"])
def test_each_step_keeps_the_best_extensions_of_the_last(zoo, name):
    model = zoo.load(name)
    context, trace = traced(model, "The old", 3)
    language_model, codec = model.language_model, model.codec

    def next_log_probs(ids):
        log_probs = language_model.log_probs([language_model.read(ids)])[0].copy()
        log_probs[list(codec.banned_after(ids[-1]))] = -np.inf
        return log_probs

    beam = [([], 0.0)]
    for step in trace.steps[:5]:
        extensions = [
            ([*ids, token], total + log_prob)
            for ids, total in beam
            for token, log_prob in enumerate(next_log_probs([*context, *ids]))
        ]
        best = sorted(extensions, key=lambda each: -each[1])[: 3 + RUNNERS_UP]
        nodes = step.nodes[: len(best)]
        assert [node.path_log_prob for node in nodes] == pytest.approx([total for _, total in best], abs=1e-4)
        assert [node.fate is Fate.PRUNED for node in nodes] == [False] * 3 + [True] * RUNNERS_UP
        assert all(node.path_log_prob == pytest.approx(sum(n.log_prob for n in node.path)) for node in nodes)
        beam = [(ids, total) for ids, total in best[:3] if ids[-1] != codec.end]
    if name == "kn":
        assert list(trace.by_total.tokens) == beam_search(next_log_probs, context, codec.end, 3, 24)
    last = trace.last_step(trace.by_total)
    assert trace.steps[last - 1].best is trace.steps[-1].best is trace.by_total.node
    assert not any(step.is_settled for step in trace.steps[: last - 1])
    assert trace.by_total.tokens == model.generate("The old", beam=3, max_tokens=24)[0].ids


def test_greedy_is_followed_after_the_beam_has_pruned_it(workspace, write):
    lines = [f"go left {word} now" for word in "abcdefg"] + ["go right home", "go right back"] * 3
    model = workspace.train(write("\n".join(lines)), order=2, smoothing="mle")
    _, trace = traced(model, "go", 2)
    path = trace.greedy.node.path
    assert [node.fate for node in path] == [Fate.LIVE, Fate.PRUNED, Fate.UNEXPLORED, Fate.UNEXPLORED]
    assert [step.greedy for step in trace.steps] == path
    assert [node.is_complete for node in path] == [False, False, False, True]
    assert not path[0].has_heir


def test_a_penalty_ranks_the_paths_and_leaves_their_probabilities_true(zoo):
    model = zoo.load("kn")
    context, trace = traced(model, "The old woman. The", 4, Sampler(repetition_penalty=1.2))
    result = trace.greedy
    afresh = model.language_model.score(np.array([*context, *result.tokens]))[len(context) :]
    assert trace.is_penalised
    assert result.node.path_log_prob == pytest.approx(afresh.sum(), abs=1e-4)
    assert result.total < result.node.path_log_prob
