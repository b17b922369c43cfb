"""A beam search recorded step by step, for the app to replay."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.corpus.codec import PartialWord
from engine.decoding.beam import BeamStep, Hypothesis, beam_steps, by_score
from engine.decoding.generation import Prompt
from engine.decoding.rules import DeadEndError, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Sampler
from engine.models.protocol import LanguageModel

_WORDS, _MAX_TOKENS = 24, 60
_SHOWN, _RUNNERS_UP = 12, 3  # hypotheses


@dataclass(frozen=True)
class HypothesisView:
    """A hypothesis, with the text and the log-probability of each token."""

    tokens: tuple[int, ...]
    pieces: tuple[str, ...]
    log_probs: tuple[float, ...]
    total: float


@dataclass(frozen=True)
class TracedStep:
    live: tuple[HypothesisView, ...]
    live_count: int
    pruned: tuple[HypothesisView, ...]
    #: The best that have finished by this step.
    finished: tuple[HypothesisView, ...]


@dataclass(frozen=True)
class BeamTrace:
    steps: tuple[TracedStep, ...]
    greedy: HypothesisView
    #: The best by log-probability, and the best by log-probability per token.
    by_total: HypothesisView
    per_token: HypothesisView


def trace_beam(
    model: LanguageModel,
    context: Sequence[int],
    join_state: Any,
    width: int,
    sampler: Sampler,
    progress: Progress = silent,
    partial: PartialWord | None = None,
) -> BeamTrace:
    """Of the sampler, only bans and penalties apply. `join_state` is the codec's, after the context."""
    codec = model.codec
    length = min(_WORDS * codec.tokens_per_word, _MAX_TOKENS)
    prompt = Prompt.read(model, context)
    processors = LogitsProcessors.of(sampler, Rules(codec, partial=partial))

    def as_view(hypothesis: Hypothesis) -> HypothesisView:
        pieces, state = [], join_state
        for token in hypothesis.tokens:
            piece, state = codec.write(state, token)
            pieces.append(" </s>" if token == codec.end else piece)
        return HypothesisView(hypothesis.tokens, tuple(pieces), hypothesis.log_probs, hypothesis.total)

    def first_few(hypotheses: list[Hypothesis]) -> tuple[HypothesisView, ...]:
        return tuple(as_view(hypothesis) for hypothesis in hypotheses[:_SHOWN])

    def search(width: int) -> Iterator[BeamStep]:
        steps = beam_steps(model, [prompt], processors, width, length, runners_up=_RUNNERS_UP)
        for done, [step] in enumerate(steps):
            if step.dead_end and done == 0:
                raise DeadEndError(_("The text reached a dead end."), step.dead_end, _("Take a token back."))
            if not step.dead_end:
                progress(done / length, _("searching"))
                yield step

    def winner(steps: list[BeamStep], length_penalty: float) -> HypothesisView:
        """If no text finished, the one that was best when the search reached a dead end."""
        if ended := [hypothesis for step in steps for hypothesis in step.finished]:
            return as_view(by_score(ended, length_penalty)[0])
        stuck = as_view(steps[-1].live[0])
        last_piece = _("{text} [dead end]", text=stuck.pieces[-1])
        return replace(stuck, pieces=(*stuck.pieces[:-1], last_piece))

    steps = list(search(width))
    traced: list[TracedStep] = []
    finished: list[Hypothesis] = []
    for step in steps:
        finished = by_score([*finished, *step.finished], length_penalty=0)
        traced.append(
            TracedStep(first_few(step.live), len(step.live), first_few(step.pruned), first_few(finished))
        )
    return BeamTrace(tuple(traced), winner(list(search(1)), 0), winner(steps, 0), winner(steps, 1))
