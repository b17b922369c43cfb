"""Works a token's probability out from the lowest order up, gathering the counts that each formula needs."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from engine.base.arrays import Ids, Mask
from engine.base.formatting import decimal
from engine.base.visible import label
from engine.models.explanation import Derivation, DerivationStep, Sum
from engine.models.ngram.explaining import EMPTY_CONTEXT, words_in_reach
from engine.models.ngram.formulas import FORMULAS, Terms, Worked
from engine.models.ngram.lookup import find, followers
from engine.models.ngram.table import MISSING, context_of, last_token_of

if TYPE_CHECKING:
    from engine.models.ngram.model import Contexts, Ngram

_AS_LISTED = (
    "P(w | h) = the table's entry for h w if it has one, and otherwise γ × P′",
    "γ is the table's back-off weight for h, and P′ the probability from the order below.",
)


class Derivations:
    """Below, k is the length of a context, and so the index of the level that has its n-grams."""

    def __init__(self, model: "Ngram") -> None:
        self._model, self._size = model, model.vocabulary_size
        self._formula = FORMULAS.get(model.smoothing.smoothing) if model.smoothing else None

    def of(self, context: Sequence[int], token: int) -> Derivation:
        model, formula = self._model, self._formula
        state = model.read(context)
        words = words_in_reach(model, context)
        steps: list[DerivationStep] = []
        lower = 1 / self._size
        for k in range(min(model.order, len(words) + 1)):
            terms = self._terms(k, state, token, lower) if formula else None
            if not (formula and terms):
                worked = self._as_listed(k, state, token, lower)
            elif terms.total == 0 and formula.backs_off:
                worked = Worked("h was never seen, so the order below stands", [Sum("P", "", lower)])
            else:
                worked = formula.work_out(terms)
                if not formula.uses_lower:
                    steps = []
            given = " | " + " ".join(map(label, words[-k:])) if k else ""
            heading = f"P({label(model.codec.tokens[token])}{given})"
            steps.append(DerivationStep(heading, worked.facts, tuple(worked.sums)))
            lower = worked.sums[-1].value
        if formula is None:
            return Derivation("The table, worked out", _AS_LISTED, tuple(steps))
        return Derivation(f"{formula.name}, worked out", formula.lines, tuple(steps))

    def _terms(self, k: int, state: "Contexts", token: int, lower: float) -> Terms:
        model, level = self._model, self._model.levels[k]
        assert model.smoothing
        assert self._formula
        context = (EMPTY_CONTEXT, *state)[k]
        counts = self._adjusted_counts[k] if self._formula.adjusts_counts else level.count
        rows = slice(0) if context == MISSING else followers(level.key, context, self._size)
        was_seen = counts[rows] > 0  # only a unigram may not have been
        tokens = last_token_of(level.key[rows], self._size)[was_seen]
        own_counts = counts[rows][was_seen]

        lower_probs = np.full(self._size, 1 / self._size)
        if k > 0:
            shorter = (*state[: k - 1], *model.blank()[k - 1 :])
            lower_probs = np.exp(model.log_probs([shorter])[0])
        opens_unit = k > 0 and context != MISSING and self._opens_unit[k - 1][context]
        return Terms(
            count=int(own_counts[tokens == token].sum()),
            after_context=own_counts,
            of_order=counts,
            are_continuation_counts=k < model.order - 1 and not opens_unit,
            lower=lower,
            lower_of_followers=lower_probs[tokens],
            vocabulary_size=self._size,
            alpha=model.smoothing.alpha,
        )

    def _as_listed(self, k: int, state: "Contexts", token: int, lower: float) -> Worked:
        """For a table that came without its counts."""
        levels = self._model.levels
        context = (EMPTY_CONTEXT, *state)[k]
        [row] = find(levels[k].key, np.array([context]), np.array([token]), self._size)
        if row != MISSING:
            return Worked("h w is listed", [Sum("P", "", math.exp(levels[k].log_prob[row]))])
        backoff = 1.0 if context == MISSING else math.exp(levels[k - 1].log_backoff[context])
        return Worked(
            "h w is not listed", [Sum("P", f"{decimal(backoff)} × {decimal(lower)}", backoff * lower)]
        )

    @cached_property
    def _opens_unit(self) -> list[Mask]:
        """For each level, which of its n-grams begin with the start marker."""
        levels, start_marker = self._model.levels, self._size
        opens = [levels[0].key == start_marker]
        for level in levels[1:]:
            opens.append(opens[-1][context_of(level.key, self._size)])
        return opens

    @cached_property
    def _adjusted_counts(self) -> list[Ids]:
        """Kneser-Ney's, for each level. The table does not keep them, so they are found again."""
        levels = self._model.levels
        adjusted = []
        suffixes: Ids = np.zeros(len(levels[0].key), np.int64)  # as `counting.py` has them
        for k, (level, longer) in enumerate(itertools.pairwise(levels)):
            contexts, tokens = context_of(longer.key, self._size), last_token_of(longer.key, self._size)
            suffixes = find(level.key, suffixes[contexts], tokens, self._size)
            continuation_counts = np.bincount(suffixes, minlength=len(level.key))
            adjusted.append(np.where(self._opens_unit[k], level.count, continuation_counts))
        return [*adjusted, levels[-1].count]
