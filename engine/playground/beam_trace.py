"""A beam search recorded step by step, to be looked through."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.decoding.beam import Hypothesis, beam_search, beam_steps, by_score
from engine.decoding.settings import Sampler
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

_WORDS, _MOST_TOKENS = 24, 60
_SHOWN, _RUNNERS_UP = 12, 3  # hypotheses


@dataclass(frozen=True)
class WrittenHypothesis:
    """A hypothesis, with the text and the log-probability of each token."""

    tokens: tuple[int, ...]
    pieces: tuple[str, ...]
    log_probs: tuple[float, ...]
    total: float


@dataclass(frozen=True)
class TracedStep:
    live: tuple[WrittenHypothesis, ...]
    live_count: int
    pruned: tuple[WrittenHypothesis, ...]
    #: The best that have finished by this step.
    finished: tuple[WrittenHypothesis, ...]


@dataclass(frozen=True)
class BeamTrace:
    steps: tuple[TracedStep, ...]
    greedy: WrittenHypothesis
    #: The best by log-probability, and the best by log-probability per token.
    plain: WrittenHypothesis
    per_token: WrittenHypothesis


def trace_beam(
    model: LanguageModel,
    context: Sequence[int],
    join_state: Any,
    width: int,
    restraints: Sampler,
    progress: Progress = silent,
) -> BeamTrace:
    """Search from a context. `join_state` is the codec's, after that text."""
    codec = model.codec
    length = min(_WORDS * codec.tokens_per_word, _MOST_TOKENS)

    def written(hypothesis: Hypothesis) -> WrittenHypothesis:
        pieces, state = [], join_state
        for token in hypothesis.tokens:
            piece, state = codec.write(state, token)
            pieces.append(" </s>" if token == codec.end else piece)
        return WrittenHypothesis(hypothesis.tokens, tuple(pieces), hypothesis.log_probs, hypothesis.total)

    def first_few(hypotheses: list[Hypothesis]) -> tuple[WrittenHypothesis, ...]:
        return tuple(written(hypothesis) for hypothesis in hypotheses[:_SHOWN])

    steps: list[TracedStep] = []
    finished: list[Hypothesis] = []
    for step in beam_steps(model, context, width, length, runners_up=_RUNNERS_UP, restraints=restraints):
        progress(len(steps) / length, "searching")
        finished = by_score([*finished, *step.finished], length_penalty=0)
        steps.append(
            TracedStep(first_few(step.live), len(step.live), first_few(step.pruned), first_few(finished))
        )
    [greedy] = beam_search(model, context, width=1, max_tokens=length, restraints=restraints)
    best_per_token = by_score(finished, length_penalty=1)[0]
    return BeamTrace(tuple(steps), written(greedy), written(finished[0]), written(best_per_token))
