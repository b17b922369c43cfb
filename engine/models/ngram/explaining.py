"""Says where an n-gram model's probabilities come from: which counts, at which orders."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from engine.corpus.tokenisers.base import END
from engine.models.explanation import Explanation, ExplanationRow
from engine.models.ngram.lookup import find, followers
from engine.models.ngram.table import MISSING

if TYPE_CHECKING:
    from engine.models.ngram.model import Contexts, Ngram

EMPTY_CONTEXT = 0  # the row of the unigrams' context
_ABOUT = (
    "Each order adds what its counts give once smoothed, times its weight. What it keeps back "
    "for the unseen becomes the weight of the order below."
)


def evidence(model: "Ngram", state: "Contexts", tokens: Sequence[int]) -> list[str]:
    """For each token, the longest n-gram that ends in it and was seen, with its count."""
    found = ["never seen"] * len(tokens)
    for k, context in enumerate((EMPTY_CONTEXT, *state)):
        counts = model.levels[k].count
        total = _times_seen(model, k, context)
        for index, row in enumerate(_rows(model, k, context, tokens)):
            if row == MISSING:
                continue
            if len(counts) == 0:  # it was imported without them
                found[index] = f"{k + 1}-gram"
            elif counts[row] and k == 0:
                found[index] = f"1-gram, {counts[row]:,}"
            elif counts[row]:
                found[index] = f"{k + 1}-gram, {counts[row]:,} of {total:,}"
    return found


def chain_of_backoff(model: "Ngram", context: Sequence[int], token: int) -> Explanation:
    """Walk down the orders. `weight` is the product of the back-off weights passed so far."""
    state = model.read(context)
    contexts = (EMPTY_CONTEXT, *state)
    # The token's probability from the last 0, 1, 2 … tokens alone.
    shortened = [(*state[:k], *model.blank()[k:]) for k in range(model.order)]
    probs = np.exp(model.log_probs(shortened)[:, token]).tolist()
    lower_probs = [1 / model.vocabulary_size, *probs]
    words = words_in_reach(model, context)
    joiner = "" if model.codec.lossless else " "

    rows, weight = [], 1.0
    for k in reversed(range(min(model.order, len(words) + 1))):
        [row] = _rows(model, k, contexts[k], [token])
        backoff = _backoff(model, k, contexts[k])
        if row == MISSING:
            own = 0.0
        elif model.uniform_weight is not None:  # the orders interpolate
            own = max(probs[k] - backoff * lower_probs[k], 0)
        else:
            own, backoff = probs[k], 0.0
        gram = joiner.join([*words[len(words) - k :], model.codec.tokens[token]])
        detail = _counted(model, k, contexts[k], row)
        if own > 0:
            detail += f", smoothed to {own:.1%}"
        rows.append(ExplanationRow(f"{k + 1}-gram  {gram}", detail, weight, weight * own))
        weight *= backoff
    if model.uniform_weight is not None:
        size = model.vocabulary_size
        rows.append(ExplanationRow("any token", f"1 of {size:,}", weight, weight / size))
    return Explanation(
        "The chain of back-off", _ABOUT, ("order", "seen", "weight", "adds"), tuple(rows), probs[-1]
    )


def words_in_reach(model: "Ngram", context: Sequence[int]) -> list[str]:
    """No context reaches back past the start of its unit."""
    words = ["(start)"]
    for token in context[-model.order :]:
        if token == END:
            words = ["(start)"]
        else:
            words.append(model.codec.tokens[token])
    return words


def _rows(model: "Ngram", k: int, context: int, tokens: Sequence[int]) -> list[int]:
    """In level k, the row of each token after a context."""
    contexts = np.full(len(tokens), context)
    rows: list[int] = find(model.levels[k].key, contexts, np.array(tokens), model.vocabulary_size).tolist()
    return rows


def _times_seen(model: "Ngram", k: int, context: int) -> int:
    level = model.levels[k]
    return int(level.count[followers(level.key, context, model.vocabulary_size)].sum())


def _backoff(model: "Ngram", k: int, context: int) -> float:
    if k == 0:
        return model.uniform_weight or 0.0
    if context == MISSING:
        return 1.0
    return math.exp(model.levels[k - 1].log_backoff[context])


def _counted(model: "Ngram", k: int, context: int, row: int) -> str:
    counts = model.levels[k].count
    if len(counts) == 0:
        return "not listed" if row == MISSING else "listed"
    if context == MISSING:
        return "context never seen"
    count = 0 if row == MISSING else counts[row]
    return f"{count:,} of {_times_seen(model, k, context):,}"
