"""Beam search: at each step, keep the best few extensions of the texts kept so far."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.decoding.sampler import apply, best_first, mask
from engine.decoding.settings import Sampler
from engine.decoding.steps import banned_at, last_token
from engine.memory import require_memory
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

_TABLES = 5  # about how many tables of scores a step holds at once, copies and sorting included


@dataclass(frozen=True, eq=False)
class Hypothesis:
    """Generated tokens only: the prompt is in neither the length nor the score."""

    parent: "Hypothesis | None" = field(default=None, repr=False)
    token: int = -1
    token_log_prob: float = 0.0
    log_prob: float = 0.0
    length: int = 0

    def extend(self, token: int, log_prob: float) -> "Hypothesis":
        return Hypothesis(self, token, log_prob, self.log_prob + log_prob, self.length + 1)

    def score(self, length_penalty: float) -> float:
        return float(self.log_prob / self.length**length_penalty)

    @property
    def steps(self) -> list[tuple[int, float]]:
        """Each token with its log-probability."""
        steps, link = [], self
        while link.parent:
            steps.append((link.token, link.token_log_prob))
            link = link.parent
        return steps[::-1]

    @property
    def tokens(self) -> list[int]:
        return [token for token, _ in self.steps]


@dataclass(frozen=True)
class BeamStep:
    live: tuple[Hypothesis, ...]
    #: The runners-up that this step dropped.
    pruned: tuple[Hypothesis, ...]
    #: Those that ended at this step.
    finished: tuple[Hypothesis, ...]


def beam_steps(
    model: LanguageModel,
    context: Sequence[int],
    width: int,
    max_tokens: int,
    *,
    min_tokens: int = 0,
    stop: bool = True,
    runners_up: int = 0,
) -> Iterator[BeamStep]:
    size = len(model.codec.tokens)
    table_bytes = width * size * 8  # a float for each way to extend each hypothesis
    require_memory(_TABLES * table_bytes, f"A beam of {width:,}", "Use a narrower one.")
    live, states = [Hypothesis(token=last_token(context, model.codec))], [model.read(context)]
    for generated in range(max_tokens):
        log_probs = model.log_probs(states)
        banned = [banned_at(model.codec, hypothesis.token, generated, min_tokens) for hypothesis in live]
        totals = np.stack([mask(row, tokens) for row, tokens in zip(log_probs, banned, strict=True)])
        totals += np.array([hypothesis.log_prob for hypothesis in live])[:, None]
        best = best_first(totals.ravel(), width + runners_up)
        best = best[totals.ravel()[best] > -np.inf]
        if not len(best):  # nothing allowed is possible, so take what greedy would
            best = apply(Sampler(temperature=0), log_probs[0], banned[0]).tokens
        pairs = [divmod(index, size) for index in best.tolist()]
        extended = [live[row].extend(token, float(log_probs[row, token])) for row, token in pairs]

        ends = model.codec.end if stop else None
        last = generated == max_tokens - 1
        going = [i for i, h in enumerate(extended[:width]) if h.token != ends and not last]
        finished = [h for h in extended[:width] if h.token == ends or last]
        live = [extended[i] for i in going]
        yield BeamStep(tuple(live), tuple(extended[width:]), tuple(finished))
        if not live:
            return
        states = model.advance([states[pairs[i][0]] for i in going], [h.token for h in live])


def rank(hypotheses: Iterable[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score(length_penalty))


def beam_search(
    model: LanguageModel,
    context: Sequence[int],
    width: int,
    max_tokens: int,
    *,
    best: int = 1,
    length_penalty: float = 0.0,
    min_tokens: int = 0,
    stop: bool = True,
    progress: Progress = silent,
) -> list[Hypothesis]:
    """The `best` finished hypotheses, best first."""
    leaders: list[Hypothesis] = []
    for step in beam_steps(model, context, width, max_tokens, min_tokens=min_tokens, stop=stop):
        leaders = rank([*leaders, *step.finished], length_penalty)[:best]
        if step.live:
            progress(step.live[0].length / max_tokens, "searching")
            # Going on only lowers a log-probability, so this is the most that a live one can score.
            hope = step.live[0].log_prob / max_tokens**length_penalty
            if len(leaders) == best and leaders[-1].score(length_penalty) >= hope:
                break
    return leaders
