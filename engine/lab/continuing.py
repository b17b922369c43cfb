"""Continues one set of prompts by a strategy, and measures what comes: a row of the decoding lab."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, median
from typing import Any, NamedTuple

import numpy as np

from engine.base.progress import Progress, portion
from engine.corpus.codec import Encoded
from engine.decoding.batched_beam import batched_search
from engine.decoding.beam import beam_search
from engine.decoding.chain import Chain
from engine.decoding.continuations import collect
from engine.decoding.dead_ends import DeadEndError
from engine.decoding.generation import Prompt, generate
from engine.decoding.history import Rules
from engine.decoding.settings import PURE_SAMPLING, Sampler
from engine.evaluation import diversity
from engine.evaluation.perplexity import perplexity
from engine.lab.prompts import choose_prompts
from engine.lab.result import Example, Origin, Row, origin_of
from engine.lab.settings import LabSettings
from engine.lab.strategy import HELD_OUT, Strategy
from engine.library.saved import SavedModel

_SHOWN_SAMPLES = 5
_FOLDS = 5


class Profile(NamedTuple):
    """The figures by which some texts are like the author's, or unlike."""

    perplexity: float | None
    self_bleu: float | None
    distinct_2: float | None
    repetition: float

    @classmethod
    def of(cls, texts: Sequence[Sequence[int]], log_probs: Sequence[Sequence[float]]) -> "Profile":
        return cls(
            perplexity(np.concatenate(log_probs)),
            diversity.self_bleu(texts),
            diversity.distinct(texts),
            fmean(map(diversity.ends_in_loop, texts)),
        )


@dataclass(frozen=True, kw_only=True)
class StrategyRow(Row):
    strategy: Strategy
    perplexity: float | None
    self_bleu: float | None
    distinct_2: float | None
    zipf: float | None
    repetition: float
    copied: float | None
    length: float
    #: From the held-out text. It is known only once all the rows are.
    distance: float = 0.0
    #: Its profile with each fifth of the prompts left out in turn, which shows how steady that is.
    partial_profiles: Sequence[Profile] = ()

    @property
    def profile(self) -> Profile:
        return Profile(self.perplexity, self.self_bleu, self.distinct_2, self.repetition)

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        del record["partial_profiles"]
        record["strategy"] = str(self.strategy)
        if self.strategy.sampler:
            record["sampler"] = asdict(self.strategy.sampler)
        if self.strategy.beam:
            record["beam"] = self.strategy.beam
        return record


class Continuer:
    def __init__(self, model: SavedModel, text: Encoded, settings: LabSettings) -> None:
        self._model, self._text, self._seed = model, text, settings.seed
        self._starts, self._prompt_length, self.length = choose_prompts(model, text, settings.samples)
        token_lists = [text.ids[start : start + self._prompt_length].tolist() for start in self._starts]
        self.prompts = [Prompt.read(model.language_model, tokens) for tokens in token_lists]

    def by_author(self) -> StrategyRow:
        continuations, log_probs = [], []
        for start in self._starts:
            middle = start + self._prompt_length
            stop = middle + self.length
            scores = self._model.language_model.score(self._text.ids[start:stop])[self._prompt_length :]
            log_probs.append(scores[self._text.known[middle:stop]].tolist())
            continuations.append(self._text.ids[middle:stop].tolist())
        return self._measure(HELD_OUT, continuations, log_probs)

    def by_sampler(self, sampler: Sampler, progress: Progress) -> StrategyRow:
        model = self._model.language_model
        chain = Chain.of(sampler, Rules(model.codec))
        rngs = np.random.default_rng(self._seed).spawn(len(self.prompts))
        turns = generate(model, self.prompts, chain, rngs, self.length, stop_at_end=False)
        written = collect(turns, self.length, portion(progress, 0, 1, str(sampler)))
        log_probs = [continuation.log_probs for continuation in written]
        return self._measure(Strategy(sampler), [continuation.tokens for continuation in written], log_probs)

    def by_beam(self, width: int, restraints: Sampler | None, progress: Progress) -> StrategyRow:
        """A second search, which may stop, gives the length."""
        model = self._model.language_model
        strategy = Strategy(restraints, width)
        restraints = restraints or PURE_SAMPLING
        going_on = portion(progress, 0, 2, str(strategy))
        stopping = portion(progress, 1, 2, str(strategy))
        winners = batched_search(model, self.prompts, width, self.length, restraints, going_on)
        stopped = []
        for index, prompt in enumerate(self.prompts):
            own_progress = portion(stopping, index, len(self.prompts))
            try:
                stopped += beam_search(
                    model, prompt.tokens, width, self.length, restraints=restraints, progress=own_progress
                )
            except DeadEndError:  # no text ended, so the other search stopped at the same place
                stopped.append(winners[index])
        log_probs = [winner.log_probs for winner in winners]
        row = self._measure(strategy, [winner.tokens for winner in winners], log_probs)
        return replace(row, length=median(len(hypothesis.tokens) for hypothesis in stopped))

    def _measure(
        self, strategy: Strategy, continuations: Sequence[Sequence[int]], log_probs: Sequence[Sequence[float]]
    ) -> StrategyRow:
        copies, end = self._model.copies, self._model.codec.end
        wholes = [
            [*prompt.tokens, *tokens] for prompt, tokens in zip(self.prompts, continuations, strict=True)
        ]
        copied = None
        if copies:
            # A continuation that reached a dead end is shorter than the others.
            is_copied = np.concatenate([copies.mark(whole)[self._prompt_length :] for whole in wholes])
            copied = float(is_copied.mean()) if len(is_copied) else None
        lengths = [tokens.index(end) + 1 if end in tokens else len(tokens) for tokens in continuations]
        shown = zip(self._starts[:_SHOWN_SAMPLES], wholes, strict=False)
        folds = min(_FOLDS, len(continuations))
        partial_profiles = []
        for fold in range(folds):
            kept = [index for index in range(len(continuations)) if index % folds != fold]
            partial_profiles.append(
                Profile.of([continuations[i] for i in kept], [log_probs[i] for i in kept])
            )
        return StrategyRow(
            model=self._model.name,
            strategy=strategy,
            **Profile.of(continuations, log_probs)._asdict(),
            partial_profiles=partial_profiles,
            zipf=diversity.zipf(continuations),
            copied=copied,
            length=median(lengths),
            samples=[self._example(strategy, start, whole) for start, whole in shown],
        )

    def _example(self, strategy: Strategy, start: int, whole: list[int]) -> Example:
        origin: Origin | None
        if strategy == HELD_OUT:
            origin = Origin.REAL
            real_tokens = len(whole)
        else:
            origin = origin_of(whole, self._model.copies, self._prompt_length)
            real_tokens = self._prompt_length
        spellings = {
            offset: self._text.spellings[start + offset]
            for offset in range(real_tokens)
            if not self._text.known[start + offset]
        }
        pieces = self._model.codec.pieces(whole, spellings)
        prompt = "".join(pieces[: self._prompt_length])
        return Example("".join(pieces[self._prompt_length :]), origin, prompt)
