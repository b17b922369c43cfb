"""Says how far an n-gram model backed off for a token: which counts it found, at which orders."""

from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Ids
from engine.base.formatting import percent
from engine.base.messages import Message, _, sentences
from engine.book.tokens import START
from engine.corpus.codec import Codec
from engine.models.explanation import Explanation, ExplanationRow
from engine.models.ngram.table import EMPTY_CONTEXT, MISSING, Contexts, Table


def longest_matches(table: Table, contexts: Contexts, tokens: Sequence[int]) -> list[str]:
    """For each token, the longest n-gram that ends in it and was seen, with its count."""
    found: list[str] = [_("never seen")] * len(tokens)
    for k, context in enumerate((EMPTY_CONTEXT, *contexts)):
        counts = table.levels[k].count
        total = int(counts[table.followers(k, context)].sum())
        for index, row in enumerate(table.rows(k, context, tokens)):
            if row == MISSING:
                continue
            if len(counts) == 0:  # the model was imported without them
                found[index] = _("{n}-gram", n=k + 1)
            elif counts[row] and k == 0:
                found[index] = _("1-gram, {count:,}", count=counts[row])
            elif counts[row]:
                found[index] = _("{n}-gram, {count:,} of {total:,}", n=k + 1, count=counts[row], total=total)
    return found


def chain_of_backoff(
    table: Table,
    codec: Codec,
    contexts: Contexts,
    h: Sequence[str],
    token: int,
    continuation_counts: Sequence[Ids],
) -> Explanation:
    """Walk down the orders. `h` is the tokens before this one, and `contexts` the rows of its endings."""
    size, interpolates = table.vocabulary_size, table.uniform_weight is not None
    # The token's probability from the last 0, 1, 2 … tokens alone.
    probs = np.exp([table.predict(contexts[:k])[token] for k in range(len(contexts) + 1)]).tolist()
    lower_probs = [1 / size, *probs]
    joiner = "" if codec.lossless else " "

    rows = []
    weight = 1.0  # the product of the back-off weights passed so far
    for k, context in reversed(list(enumerate((EMPTY_CONTEXT, *contexts)))):
        [row] = table.rows(k, context, [token])
        backoff = table.backoff(k, context)
        if row == MISSING:
            own = 0.0
        elif interpolates:
            own = max(probs[k] - backoff * lower_probs[k], 0)
        else:
            own, backoff = probs[k], 0.0
        name = _("{n}-gram  {tokens}", n=k + 1, tokens=joiner.join([*h[len(h) - k :], codec.tokens[token]]))
        begins_at_start = START in h[len(h) - k :]  # so no token came before it
        is_continuation = own > 0 and k < len(continuation_counts) and not begins_at_start
        seen = _how_often(table, k, context, row, own, continuation_counts[k] if is_continuation else None)
        rows.append(ExplanationRow(name, seen, weight, weight * own))
        weight *= backoff
    if interpolates:
        share = _("{count:,} of {total:,}", count=1, total=size)
        rows.append(ExplanationRow(_("any token"), share, weight, weight / size))

    about = _(
        "Smoothing takes a discount from each count. What an order keeps back for the unseen "
        "becomes the weight of the order below."
    )
    if continuation_counts:
        about = sentences(about, _("* is a continuation count: how many different tokens came before."))
    headings = _("order"), _("seen"), _("weight"), _("adds")
    return Explanation(_("What each order adds"), about, headings, tuple(rows), probs[-1])


def _how_often(
    table: Table, k: int, context: int, row: int, smoothed: float, continuation_counts: Ids | None
) -> Message:
    counts = table.levels[k].count if continuation_counts is None else continuation_counts
    if len(counts) == 0:
        if row == MISSING:
            return _("not listed")
        return _("listed, smoothed to {p}", p=percent(smoothed)) if smoothed > 0 else _("listed")
    if context == MISSING:
        return _("context never seen")
    count = 0 if row == MISSING else int(counts[row])
    total = int(counts[table.followers(k, context)].sum())
    if continuation_counts is not None:
        return _("{count:,} of {total:,}*, smoothed to {p}", count=count, total=total, p=percent(smoothed))
    if smoothed > 0:
        return _("{count:,} of {total:,}, smoothed to {p}", count=count, total=total, p=percent(smoothed))
    return _("{count:,} of {total:,}", count=count, total=total)
