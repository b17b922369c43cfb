"""Gathers the steps of the generation loop into whole texts."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from engine.base.progress import Progress, silent
from engine.decoding.dead_ends import DeadEnd
from engine.decoding.generation import Step


@dataclass
class Continuation:
    tokens: list[int] = field(default_factory=list)
    #: Each token's, under the model and before the sampler.
    log_probs: list[float] = field(default_factory=list)
    #: Why it stops short, if it does.
    dead_end: DeadEnd | None = None
    #: Whether any token had a rival. If none did, every other draw gives this text too.
    is_random: bool = False


def collect(
    turns: Iterable[dict[int, Step]], most_turns: int = 1, progress: Progress = silent
) -> list[Continuation]:
    """Run `generate` to its end, and give what it wrote after each prompt."""
    continuations: dict[int, Continuation] = {}
    for done, steps in enumerate(turns):
        progress(done / most_turns, "generating")
        for index, step in steps.items():
            continuation = continuations.setdefault(index, Continuation())
            if step.token is None:
                continuation.dead_end = step.distribution.dead_end
            else:
                continuation.tokens.append(step.token)
                continuation.log_probs.append(float(step.log_probs[step.token]))
                continuation.is_random |= len(step.distribution.tokens) > 1
    return list(continuations.values())
