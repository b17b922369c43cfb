"""Beam search: the fast twin of `book/beam.py`, with bans, penalties and a length penalty.

`beam_steps` is the search. It scores all the extensions of a beam as one array, keeps each hypothesis's
state so that no text is read twice, and sends the beams of several prompts through the model together.
`beam_search`, `batched_search` and the playground's trace only read its steps.

Finished hypotheses differ in length, and every token lowers a total, so the shortest would tend to win.
They are ranked by total / length^A, where the length penalty A is 0 or more.

Bans and penalties act on each log-probability before it is added to a total. A hypothesis that they leave
no token for drops out of the beam.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from engine.base.arrays import Floats
from engine.base.messages import _
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import PartialWord
from engine.decoding.generation import Prompt, batch_size_for
from engine.decoding.ranking import best_first
from engine.decoding.rules import DeadEnd, DeadEndError, History, Rules
from engine.decoding.sampler import LogitsProcessors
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


def by_score(hypotheses: Iterable[Hypothesis], length_penalty: float) -> list[Hypothesis]:
    return sorted(hypotheses, key=lambda hypothesis: -hypothesis.score(length_penalty))


@dataclass
class BeamStep:
    """One prompt's beam after one more token. Each list is best first."""

    live: list[Hypothesis] = field(default_factory=list)
    #: Those that ended at this step, and so leave the beam.
    finished: list[Hypothesis] = field(default_factory=list)
    #: The runners-up that this step dropped, for the app to show.
    pruned: list[Hypothesis] = field(default_factory=list)
    #: If no hypothesis could be extended, what stopped the best one.
    dead_end: DeadEnd | None = None


def beam_steps(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    processors: LogitsProcessors,
    width: int,
    max_tokens: int,
    *,
    stop_at_end: bool = True,
    runners_up: int = 0,
) -> Iterator[list[BeamStep]]:
    """At each length, yield a step for each prompt. A prompt whose search is over gets an empty one."""
    require_memory(
        width * len(model.codec.tokens) * _BYTES_PER_EXTENSION,
        _("There is not enough memory for a beam of width {width:,}.", width=width),
        _("Use a narrower one."),
    )
    end = model.codec.end if stop_at_end else None
    beams = [[Hypothesis()] for prompt in prompts]
    states = [prompt.state for prompt in prompts]  # one for each hypothesis, beam after beam
    for length in range(1, max_tokens + 1):
        predictions = model.log_probs(states)  # (the hypotheses of all the beams, V)
        steps, parent_states, first_row = [], [], 0
        for prompt, beam in zip(prompts, beams, strict=True):
            step = BeamStep()
            log_probs = predictions[first_row : first_row + len(beam)]
            best = _best_extensions(prompt, beam, log_probs, processors, width + runners_up)
            if beam and not best:
                history = History(prompt.tokens, beam[0].tokens)
                step.dead_end = processors.apply(log_probs[0], history).dead_end
            for rank, (parent, hypothesis) in enumerate(best):
                if rank >= width:
                    step.pruned.append(hypothesis)
                elif hypothesis.tokens[-1] == end or length == max_tokens:
                    step.finished.append(hypothesis)
                else:
                    step.live.append(hypothesis)
                    parent_states.append(states[first_row + parent])
            steps.append(step)
            first_row += len(beam)
        yield steps

        if not parent_states:
            return
        beams = [step.live for step in steps]
        last_tokens = [hypothesis.tokens[-1] for beam in beams for hypothesis in beam]
        states = model.advance(parent_states, last_tokens)


def _best_extensions(
    prompt: Prompt, beam: list[Hypothesis], log_probs: Floats, processors: LogitsProcessors, count: int
) -> list[tuple[int, Hypothesis]]:
    """Best first, each with the index of its parent in the beam."""
    if not beam:
        return []
    totals = np.empty_like(log_probs)  # (hypotheses, V)
    for parent, hypothesis in enumerate(beam):
        history = History(prompt.tokens, hypothesis.tokens)
        np.add(processors.penalise(log_probs[parent], history), hypothesis.total, out=totals[parent])

    best = []
    for index in best_first(totals.ravel(), count).tolist():
        parent, token = divmod(index, totals.shape[1])
        total = float(totals[parent, token])
        if total > -np.inf:
            best.append((parent, beam[parent].extend(token, float(log_probs[parent, token]), total)))
    return best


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
    penalties: Sampler = PURE_SAMPLING,
    partial: PartialWord | None = None,
    progress: Progress = silent,
) -> list[Hypothesis]:
    """The `wanted` best finished hypotheses, best first."""
    processors = LogitsProcessors.of(penalties, Rules(model.codec, min_tokens, partial))
    prompts = [Prompt.read(model, prompt)]
    leaders: list[Hypothesis] = []
    for [step] in beam_steps(model, prompts, processors, width, max_tokens, stop_at_end=stop_at_end):
        leaders = by_score([*leaders, *step.finished], length_penalty)[:wanted]
        if step.dead_end and not leaders:
            raise DeadEndError(_("Beam search reached a dead end."), step.dead_end, _("Widen the beam."))
        if not step.live:
            break
        best_live = step.live[0]
        progress(len(best_live.tokens) / max_tokens, _("searching"))
        # A total is negative and can only fall. At best it stays as it is, over the greatest length.
        best_reachable = best_live.total / max_tokens**length_penalty
        if len(leaders) == wanted and leaders[-1].score(length_penalty) >= best_reachable:
            break
    return leaders


def batched_search(
    model: LanguageModel,
    prompts: Sequence[Prompt],
    width: int,
    length: int,
    penalties: Sampler,
    progress: Progress = silent,
) -> list[Hypothesis]:
    """For each prompt, the best hypothesis of a search that does not stop at an end token.

    Where a whole beam reaches a dead end, its best hypothesis so far stands in, and is shorter.
    """
    processors = LogitsProcessors.of(penalties, Rules(model.codec))
    batch_size = max(batch_size_for(model) // width, 1)
    starts = range(0, len(prompts), batch_size)
    winners = [Hypothesis() for prompt in prompts]
    for number, start in enumerate(starts):
        batch, batch_progress = prompts[start : start + batch_size], portion(progress, number, len(starts))
        search = beam_steps(model, batch, processors, width, length, stop_at_end=False)
        for done, steps in enumerate(search, 1):
            for index, step in enumerate(steps, start):
                if beam := step.live or step.finished:
                    winners[index] = beam[0]
            batch_progress(done / length, _("searching"))
    return winners
