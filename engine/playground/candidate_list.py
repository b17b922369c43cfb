"""The distribution at the cursor, ready to draw: a stretch of its candidates, and the shape of the whole."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.errors import UserError
from engine.base.messages import _
from engine.book.perplexity import entropy
from engine.decoding.candidates import Candidate, candidates, penalised_by
from engine.decoding.ranking import rank_of
from engine.decoding.rules import History, Rules
from engine.decoding.sampler import Distribution, LogitsProcessors
from engine.decoding.settings import Sampler

LISTED = 40  # candidates on each side of the selected one
_TAIL_POINTS = 200


class Drawn(NamedTuple):
    """A token that has been drawn, and has not yet joined the text. Ranks count from 0."""

    token: str
    rank: int


class RankCut(NamedTuple):
    """Where a setting such as top-p cuts the improbable tokens off."""

    setting: str
    #: It kept so many tokens, of so many that reached it. They had this share of those tokens' probability.
    kept: int
    out_of: int
    share: float
    #: From this rank on, it kept none.
    rank: int


@dataclass(frozen=True)
class CandidateList:
    """The candidates at the cursor, in the model's order: those of rank `first` onwards, counting from 0."""

    first: int
    candidates: tuple[Candidate, ...]
    evidence: tuple[str, ...]
    #: For each candidate: the sampler's probability before it cuts the improbable tokens,
    uncut: tuple[float, ...]
    #: the sum that top-p reads, which is of it and all before it, after temperature and top-k,
    cumulative: tuple[float, ...]
    #: and the probability of all after it, under the model and after the sampler.
    remaining: tuple[float, ...]
    remaining_sampled: tuple[float, ...]
    selected: int
    #: The highest probability under the model, and after the sampler.
    best_p: float
    best_p_sampled: float
    #: How many candidates there are: every token, or those that finish a word which the user began.
    vocabulary_size: int
    #: How many tokens the sampler kept, and its cuts in the order that it made them.
    kept: int
    cuts: tuple[RankCut, ...]
    #: In bits: of the model's prediction, and of what the sampler made of it.
    entropy: float
    entropy_sampled: float
    #: Probabilities from the first rank to the last, evenly spaced on a log scale of rank.
    #: They are the sampler's down to the cut, and the uncut ones beyond it.
    tail: tuple[float, ...]
    drawn: Drawn | None

    @property
    def chosen(self) -> Candidate:
        return self.candidates[self.selected - self.first]


def list_candidates(
    log_probs: Floats,
    sampler: Sampler,
    rules: Rules,
    history: History,
    *,
    selected: int,
    evidence: Callable[[list[int]], Sequence[str]],
    drawn: int | None = None,
) -> CandidateList:
    _check_numbers(log_probs)
    choices = rules.choices()
    processors = LogitsProcessors.of(sampler, rules)
    sampled = processors.apply(log_probs, history)

    def after_only(*names: str) -> Distribution:
        kept = {name: warper for name, warper in processors.warpers.items() if name in names}
        if len(kept) == len(processors.warpers):
            return sampled
        return replace(processors, warpers=kept).apply(log_probs, history)

    uncut = after_only("temperature")
    before_top_p = after_only("temperature", "top-k") if "top-k" in processors.warpers else uncut
    penalised = penalised_by(sampler, history)
    ranked = candidates(log_probs, sampled, rules.codec, selected + LISTED, penalised, choices)
    cumulative = np.cumsum(before_top_p.probs_of(np.array([candidate.id for candidate in ranked])))
    remaining_sampled = 1 - np.cumsum([candidate.p_sampled for candidate in ranked])
    remaining = np.exp(log_probs[choices]).sum() - np.cumsum([candidate.p for candidate in ranked])
    first = max(selected - LISTED, 0)
    ids = [candidate.id for candidate in ranked[first:]]
    return CandidateList(
        first=first,
        candidates=ranked[first:],
        evidence=tuple(evidence(ids)),
        uncut=tuple(uncut.probs_of(np.array(ids)).tolist()),
        cumulative=tuple(cumulative[first:].tolist()),
        remaining=tuple(remaining[first:].clip(min=0).tolist()),
        remaining_sampled=tuple(remaining_sampled[first:].clip(min=0).tolist()),
        selected=selected,
        best_p=ranked[0].p,
        best_p_sampled=float(sampled.probs.max(initial=0)),
        vocabulary_size=len(choices),
        kept=len(sampled.tokens),
        cuts=tuple(_rank_cuts(sampled, uncut, choices, log_probs)),
        entropy=entropy(log_probs),
        entropy_sampled=entropy(np.log(sampled.probs[sampled.probs > 0])),
        tail=_tail(sampled, uncut, len(choices)),
        drawn=None
        if drawn is None
        else Drawn(rules.codec.tokens[drawn], rank_among(choices, log_probs, drawn)),
    )


def best_candidates(
    log_probs: Floats, sampler: Sampler, rules: Rules, history: History
) -> tuple[Candidate, ...]:
    """The most probable candidates alone, without the sums, the cuts and the tail."""
    _check_numbers(log_probs)
    sampled = LogitsProcessors.of(sampler, rules).apply(log_probs, history)
    return candidates(log_probs, sampled, rules.codec, LISTED, among=rules.choices())


def _check_numbers(log_probs: Floats) -> None:
    if np.isnan(log_probs).any():
        raise UserError(_("This model's probabilities are not numbers. Its training may have diverged."))


def rank_among(choices: Ids, log_probs: Floats, token: int) -> int:
    """Counting from 0. Ties go to the lower id."""
    return rank_of(log_probs[choices], int(np.searchsorted(choices, token))) - 1


def _rank_cuts(
    sampled: Distribution, uncut: Distribution, choices: Ids, log_probs: Floats
) -> Iterator[RankCut]:
    out_of, before = len(choices), 1.0
    for cut in sampled.cuts:
        if cut.by_rank:
            kept = np.flatnonzero(cut.survivors)[::-1]  # so that of tied tokens, the highest id is the last
            least_probable = int(kept[log_probs[kept].argmin()])
            after = float(uncut.probs[cut.survivors[uncut.tokens]].sum())
            rank = rank_among(choices, log_probs, least_probable) + 1
            yield RankCut(cut.setting, len(kept), out_of, after / before, rank)
            out_of, before = len(kept), after


def _tail(sampled: Distribution, uncut: Distribution, size: int) -> tuple[float, ...]:
    by_rank = np.zeros(size)
    for probs in (uncut.probs, sampled.probs):
        by_rank[: len(probs)] = np.sort(probs)[::-1]
    # Rank r, counting from 1, covers the stretch from log(r) to log(r + 1).
    ranks = np.geomspace(1, size + 1, _TAIL_POINTS, endpoint=False).astype(int)
    return tuple(by_rank[ranks - 1].tolist())
