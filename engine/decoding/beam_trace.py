"""A beam search recorded step by step, to be looked through."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.decoding.beam import Hypothesis, beam_search, beam_steps, rank
from engine.models.protocol import LanguageModel
from engine.progress import Progress, silent

_SHOWN = 12


@dataclass(frozen=True)
class Line:
    """A hypothesis, with the text and the log-probability of each token."""

    tokens: tuple[int, ...]
    pieces: tuple[str, ...]
    log_probs: tuple[float, ...]
    total: float


@dataclass(frozen=True)
class Frame:
    live: tuple[Line, ...]
    live_count: int
    pruned: tuple[Line, ...]
    #: The best that have finished by this step.
    finished: tuple[Line, ...]


@dataclass(frozen=True)
class BeamTrace:
    frames: tuple[Frame, ...]
    greedy: Line
    #: The best by log-probability, and the best by log-probability per token.
    plain: Line
    per_token: Line


def trace_beam(
    model: LanguageModel, context: Sequence[int], pen: Any, width: int, progress: Progress = silent
) -> BeamTrace:
    """Search from a context. `pen` is the codec's, after that text."""
    codec = model.codec
    length = min(24 * codec.tokens_per_word, 60)

    def line(hypothesis: Hypothesis) -> Line:
        tokens, log_probs = zip(*hypothesis.steps, strict=True)
        pieces, now = [], pen
        for token in tokens:
            piece, now = codec.write(now, token)
            pieces.append(" </s>" if token == codec.end else piece)
        return Line(tokens, tuple(pieces), log_probs, hypothesis.log_prob)

    frames: list[Frame] = []
    finished: list[Hypothesis] = []
    for step in beam_steps(model, context, width, length, runners_up=3):
        progress(len(frames) / length, "searching")
        finished = rank([*finished, *step.finished], 0)
        live, pruned, best = (tuple(map(line, h[:_SHOWN])) for h in (step.live, step.pruned, finished))
        frames.append(Frame(live, len(step.live), pruned, best))
    [greedy] = beam_search(model, context, 1, length)
    return BeamTrace(tuple(frames), line(greedy), line(finished[0]), line(rank(finished, 1)[0]))
