"""Beam search: at each step, extend the texts kept so far by every token, and keep the best few.

    total(text) = Σ log P(token | the tokens before it)

Texts in the beam are of one length, so they compete by their totals. One that ends leaves the beam, and
the next step fills its place again, where the textbook's beam would stay narrower.

Finished texts differ in length, and every token lowers a total, so the shortest would tend to win.
They are ranked by total / length^A, where the length penalty A is 0 or more.

The links of `restraints.py` act on each log-probability before it is added to a total. A text that they
leave no token for drops out of the beam.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.base.arrays import Floats
from engine.base.progress import Progress, silent
from engine.corpus.codec import PartialWord
from engine.decoding.chain import Chain
from engine.decoding.dead_ends import DeadEnd, DeadEndError
from engine.decoding.history import History, Rules
from engine.decoding.ranking import best_first
from engine.decoding.settings import PURE_SAMPLING, Sampler
from engine.machine.memory import require_memory
from engine.models.protocol import LanguageModel

_BYTES_PER_EXTENSION = 5 * 8  # a step holds about five floats for each, with copies and sorting


@dataclass(frozen=True)
class Hypothesis:
    """Generated tokens only: the prompt is in neither the length nor the score."""

    tokens: tuple[int, ...] = ()
    #: Each token's log-probability under the model, and their sum once any penalty is applied.
    log_probs: tuple[float, ...] = ()
    total: float = 0.0

    def extend(self, token: int, log_prob: float, total: float) -> "Hypothesis":
        return Hypothesis((*self.tokens, token), (*self.log_probs, log_prob), total)

    def score(self, length_penalty: float) -> float:
        return float(self.total / len(self.tokens) ** length_penalty)


@dataclass(frozen=True)
class BeamStep:
    #: Each list is best first. Those that ended at this step are `finished`, and leave the beam.
    live: list[Hypothesis]
    finished: list[Hypothesis]
    #: The runners-up that this step dropped, for the app to show.
    pruned: list[Hypothesis]
    #: If no text could be extended, what stopped the best one.
    dead_end: DeadEnd | None = None


def beam_steps(
    model: LanguageModel,
    prompt: Sequence[int],
    width: int,
    max_tokens: int,
    *,
    min_tokens: int = 0,
    stop_at_end: bool = True,
    runners_up: int = 0,
    restraints: Sampler = PURE_SAMPLING,
    partial: PartialWord | None = None,
) -> Iterator[BeamStep]:
    require_memory_for_beam(model, width)
    rules = Rules(model.codec, min_tokens, partial)  # they ban <unk>, and an end token that comes too soon
    chain = Chain.of(restraints, rules)
    beam = [Hypothesis()]
    states = [model.read(prompt)]
    for length in range(1, max_tokens + 1):
        log_probs = model.log_probs(states)  # (hypotheses, V)
        best = best_extensions(beam, log_probs, width + runners_up, chain, prompt)
        if not best:
            yield BeamStep([], [], [], chain.apply(log_probs[0], History(prompt, beam[0].tokens)).dead_end)
            return

        step = BeamStep(live=[], finished=[], pruned=[])
        parent_states = []
        for rank, (parent, token, total) in enumerate(best):
            hypothesis = beam[parent].extend(token, float(log_probs[parent, token]), total)
            has_ended = stop_at_end and token == model.codec.end
            if rank >= width:
                step.pruned.append(hypothesis)
            elif has_ended or length == max_tokens:
                step.finished.append(hypothesis)
            else:
                step.live.append(hypothesis)
                parent_states.append(states[parent])
        yield step

        beam = step.live
        if not beam:
            return
        states = model.advance(parent_states, [hypothesis.tokens[-1] for hypothesis in beam])


def best_extensions(
    beam: Sequence[Hypothesis], log_probs: Floats, count: int, chain: Chain, prompt: Sequence[int]
) -> list[tuple[int, int, float]]:
    """Each is the index of a hypothesis in the beam, a token to add to it, and the new total."""
    if not beam:
        return []
    histories = [History(prompt, hypothesis.tokens) for hypothesis in beam]
    totals = np.empty_like(log_probs)  # of every hypothesis with every token
    for parent, hypothesis in enumerate(beam):
        totals[parent] = hypothesis.total + chain.restrain(log_probs[parent], histories[parent])

    best = []
    for index in best_first(totals.ravel(), count).tolist():  # the largest in the table, laid out flat
        parent, token = divmod(index, totals.shape[1])
        if totals[parent, token] > -np.inf:
            best.append((parent, token, float(totals[parent, token])))
    return best


def require_memory_for_beam(model: LanguageModel, width: int) -> None:
    extensions = width * len(model.codec.tokens)
    require_memory(extensions * _BYTES_PER_EXTENSION, f"A beam of {width:,}", "Use a narrower one.")


def by_score(hypotheses: Iterable[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score(length_penalty))


def beam_search(
    model: LanguageModel,
    prompt: Sequence[int],
    width: int,
    max_tokens: int,
    *,
    wanted: int = 1,
    length_penalty: float = 0.0,
    min_tokens: int = 0,
    stop_at_end: bool = True,
    restraints: Sampler = PURE_SAMPLING,
    partial: PartialWord | None = None,
    progress: Progress = silent,
) -> list[Hypothesis]:
    """The `wanted` best finished hypotheses, best first."""
    leaders: list[Hypothesis] = []
    steps = beam_steps(
        model,
        prompt,
        width,
        max_tokens,
        min_tokens=min_tokens,
        stop_at_end=stop_at_end,
        restraints=restraints,
        partial=partial,
    )
    for step in steps:
        leaders = by_score([*leaders, *step.finished], length_penalty)[:wanted]
        if step.dead_end and not leaders:
            raise DeadEndError("Beam search", step.dead_end, "Widen the beam")
        if not step.live:
            break
        best_live = step.live[0]
        progress(len(best_live.tokens) / max_tokens, "searching")
        # A total is negative and can only fall. At best it stays as it is, over the greatest length.
        best_reachable = best_live.total / max_tokens**length_penalty
        if len(leaders) == wanted and leaders[-1].score(length_penalty) >= best_reachable:
            break
    return leaders
