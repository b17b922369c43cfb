"""The decoding lab: every strategy continues the same held-out prompts, beside what really came."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from statistics import fmean, median
from typing import Any

import numpy as np

from engine.corpus.codec import Encoded
from engine.decoding.beam import beam_search
from engine.decoding.generation import Prompt, Step, collect, generate
from engine.decoding.history import Rules
from engine.decoding.sampler import Chain
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.evaluation import diversity
from engine.evaluation.perplexity import perplexity
from engine.lab.conditions import Conditions, LabSettings
from engine.lab.plot import Plot, Point, Series
from engine.lab.prompts import choose_prompts
from engine.lab.remarks import SamePrompts
from engine.lab.result import Column, Example, Origin, Result, Row, origin_of
from engine.lab.strategy import HELD_OUT, Strategy
from engine.lab.verdicts import Beside, Closeness, ClosestStrategy
from engine.library.saved import SavedModel
from engine.progress import Progress, portion, silent

_BEAM_WIDTH = 8
_BEAM = Strategy(beam=_BEAM_WIDTH)
_SAMPLERS = [
    Sampler(temperature=0),
    Sampler(),
    *(Sampler(temperature=temperature) for temperature in (0.5, 0.7, 0.9, 1.2)),
    *(Sampler(top_k=k) for k in (5, 40, 200)),
    *(Sampler(top_p=p) for p in (0.5, 0.8, 0.95)),
    DEFAULT_SAMPLER,
]
_SHOWN_SAMPLES = 5
# A sound strategy loops in at most so many more of its samples than the author, and writes this much.
_EXTRA_LOOPS, _ENOUGH_LENGTH = 0.1, 0.6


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

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        record["strategy"] = str(self.strategy)
        if self.strategy.sampler:
            record["sampler"] = asdict(self.strategy.sampler)
        if self.strategy.beam:
            record["beam"] = self.strategy.beam
        return record


_COLUMNS: list[Column[StrategyRow]] = [
    Column(
        "strategy",
        lambda row: str(row.strategy),
        "",
        "How each token is picked. held-out is what the author wrote.",
        is_label=True,
    ),
    Column(
        "perplexity",
        lambda row: row.perplexity,
        ",.1f",
        "How surprising the text is to the model. Far below held-out is dull.",
    ),
    Column(
        "self-BLEU",
        lambda row: row.self_bleu,
        ".2f",
        "How much the samples resemble each other, from 0 to 1.",
    ),
    Column(
        "distinct",
        lambda row: row.distinct_2,
        ".2f",
        "The share of token pairs that are not repeats of another.",
    ),
    Column(
        "Zipf",
        lambda row: row.zipf,
        ".2f",
        "How steeply word frequency falls with rank; higher leans on few words.",
    ),
    Column(
        "loops",
        lambda row: row.repetition,
        ".0%",
        "The share of samples that end in three copies of a phrase.",
    ),
    Column(
        "copied",
        lambda row: row.copied,
        ".0%",
        "The share of tokens copied word for word from the training text.",
    ),
    Column(
        "length",
        lambda row: row.length,
        ".0f",
        "The median number of tokens up to the first end token, if it may stop.",
    ),
    Column(
        "off by",
        lambda row: row.distance,
        ".2f",
        "How far perplexity, self-BLEU, distinct and loops are from held-out, in all.",
    ),
]


def decoding(model: SavedModel, conditions: Conditions, progress: Progress = silent) -> Result[StrategyRow]:
    unseen = conditions.unseen_by(model)
    continuer = _Continuer(model, unseen.text, conditions.settings)
    sampling = portion(progress, 0, 2)
    searching = portion(progress, 1, 2)
    greedy, *sampled = (
        continuer.by_sampler(sampler, portion(sampling, index, len(_SAMPLERS)))
        for index, sampler in enumerate(_SAMPLERS)
    )
    rows = _with_distances([continuer.by_author(), greedy, continuer.by_beam(searching), *sampled])
    beam_length = Beside(row_of(rows, _BEAM).length, row_of(rows, HELD_OUT).length)
    return Result(
        title=f"Decoding with {model.name}",
        columns=_COLUMNS,
        rows=rows,
        plots=[_plot(rows)],
        conclusion=ClosestStrategy(closest(rows).strategy, closeness(rows), greedy.repetition, beam_length),
        tested_on=unseen.name,
        details=[SamePrompts(len(continuer.prompts), continuer.length)],
        cautions=unseen.cautions,
    )


class _Continuer:
    """Continues one set of prompts in each way, and measures what comes."""

    def __init__(self, model: SavedModel, text: Encoded, settings: LabSettings) -> None:
        self._model, self._text, self._seed = model, text, settings.seed
        self._starts, self._prompt_length, self.length = choose_prompts(model, text, settings.samples)
        token_lists = [text.ids[start : start + self._prompt_length].tolist() for start in self._starts]
        self.prompts = [Prompt.read(model.language_model, tokens) for tokens in token_lists]

    def by_author(self) -> StrategyRow:
        continuations = []
        log_probs = list[float]()
        for start in self._starts:
            middle = start + self._prompt_length
            stop = middle + self.length
            scores = self._model.language_model.score(self._text.ids[start:stop])[self._prompt_length :]
            log_probs += scores[self._text.known[middle:stop]].tolist()
            continuations.append(self._text.ids[middle:stop].tolist())
        return self._measure(HELD_OUT, continuations, log_probs)

    def by_sampler(self, sampler: Sampler, progress: Progress) -> StrategyRow:
        model = self._model.language_model
        chain = Chain.of(sampler, Rules(model.codec))
        rngs = np.random.default_rng(self._seed).spawn(len(self.prompts))

        def watched() -> Iterator[dict[int, Step]]:
            turns = generate(model, self.prompts, chain, rngs, self.length, stop_at_end=False)
            for done, steps in enumerate(turns):
                progress(done / self.length, str(sampler))
                yield steps

        written = collect(watched())
        log_probs = [log_prob for continuation in written for log_prob in continuation.log_probs]
        return self._measure(Strategy(sampler), [continuation.tokens for continuation in written], log_probs)

    def by_beam(self, progress: Progress) -> StrategyRow:
        """A second search, which may stop, gives the length."""
        model = self._model.language_model
        winners, stopped = [], []
        for index, prompt in enumerate(self.prompts):
            own_progress = portion(progress, index, len(self.prompts), str(_BEAM))
            winners += beam_search(
                model, prompt.tokens, _BEAM_WIDTH, self.length, stop_at_end=False, progress=own_progress
            )
            stopped += beam_search(model, prompt.tokens, _BEAM_WIDTH, self.length)
        log_probs = [log_prob for winner in winners for log_prob in winner.log_probs]
        row = self._measure(_BEAM, [winner.tokens for winner in winners], log_probs)
        return replace(row, length=median(len(hypothesis.tokens) for hypothesis in stopped))

    def _measure(
        self, strategy: Strategy, continuations: Sequence[Sequence[int]], log_probs: list[float]
    ) -> StrategyRow:
        copies, end = self._model.copies, self._model.codec.end
        wholes = [
            [*prompt.tokens, *tokens] for prompt, tokens in zip(self.prompts, continuations, strict=True)
        ]
        copied = None
        if copies:
            copied = float(np.mean([copies.mark(whole)[self._prompt_length :] for whole in wholes]))
        lengths = [tokens.index(end) + 1 if end in tokens else len(tokens) for tokens in continuations]
        shown = zip(self._starts[:_SHOWN_SAMPLES], wholes, strict=False)
        return StrategyRow(
            model=self._model.name,
            strategy=strategy,
            perplexity=perplexity(np.array(log_probs)),
            self_bleu=diversity.self_bleu(continuations),
            distinct_2=diversity.distinct(continuations),
            zipf=diversity.zipf(continuations),
            repetition=fmean(map(diversity.ends_in_loop, continuations)),
            copied=copied,
            length=median(lengths),
            samples=[self._example(strategy, start, whole) for start, whole in shown],
        )

    def _example(self, strategy: Strategy, start: int, whole: list[int]) -> Example:
        origin: Origin | None
        if strategy == HELD_OUT:
            origin, real_tokens = Origin.REAL, len(whole)
        else:
            origin, real_tokens = (
                origin_of(whole, self._model.copies, self._prompt_length),
                self._prompt_length,
            )
        spellings = {
            offset: self._text.spellings[start + offset]
            for offset in range(real_tokens)
            if not self._text.known[start + offset]
        }
        pieces = self._model.codec.pieces(whole, spellings)
        prompt = "".join(pieces[: self._prompt_length])
        return Example("".join(pieces[self._prompt_length :]), origin, prompt)


def _with_distances(rows: list[StrategyRow]) -> list[StrategyRow]:
    """The distance from the first row, with each figure scaled by its range over all the rows."""
    figures = np.array(
        [[row.perplexity, row.self_bleu, row.distinct_2, row.repetition] for row in rows], float
    )
    figures[:, 0] = np.log(figures[:, 0])
    is_finite = np.isfinite(figures).all(axis=0)  # an unsmoothed model's perplexity is no guide
    figures = figures[:, is_finite]
    ranges = np.ptp(figures, axis=0).clip(min=1e-9)
    distances = (np.abs(figures - figures[0]) / ranges).sum(axis=1)
    return [replace(row, distance=distance) for row, distance in zip(rows, distances.tolist(), strict=True)]


def row_of(rows: Sequence[StrategyRow], strategy: Strategy) -> StrategyRow:
    return next(row for row in rows if row.strategy == strategy)


def _generated(rows: Sequence[StrategyRow]) -> list[StrategyRow]:
    return [row for row in rows if row.strategy != HELD_OUT]


def closest(rows: Sequence[StrategyRow]) -> StrategyRow:
    return min(_generated(rows), key=lambda row: row.distance)


def closeness(rows: Sequence[StrategyRow]) -> Closeness:
    """Of the closest strategy."""
    real = row_of(rows, HELD_OUT)
    best = closest(rows)
    all_finite = all(row.perplexity is not None and math.isfinite(row.perplexity) for row in rows)
    return Closeness(
        distance=best.distance,
        perplexity=Beside(best.perplexity, real.perplexity) if all_finite else None,
        self_bleu=Beside(best.self_bleu, real.self_bleu),
        distinct_2=Beside(best.distinct_2, real.distinct_2),
        repetition=Beside(best.repetition, real.repetition),
    )


def sound(rows: Sequence[StrategyRow]) -> list[StrategyRow]:
    """The strategies that neither loop nor stop short, beside the held-out text."""
    real = row_of(rows, HELD_OUT)
    return [
        row
        for row in _generated(rows)
        if row.repetition <= real.repetition + _EXTRA_LOOPS and row.length >= _ENOUGH_LENGTH * real.length
    ]


def steadiest(rows: Sequence[StrategyRow]) -> StrategyRow:
    """The strategy with the likeliest text, among the sound ones if there are any."""
    return min(sound(rows) or _generated(rows), key=lambda row: row.perplexity or math.inf)


def _plot(rows: list[StrategyRow]) -> Plot:
    families: dict[str, list[Point]] = {}
    row_points = {}
    for index, row in enumerate(rows):
        if row.strategy.family:
            row_points[index] = row.distinct_2 or 0, row.perplexity or math.inf
            families.setdefault(row.strategy.family, []).append(row_points[index])
    real = Series(str(HELD_OUT), families.pop(str(HELD_OUT.family)), "star")
    series = [real, *(Series(family, points, "dots") for family, points in families.items())]
    return Plot("diversity (distinct pairs)", "perplexity", series, log_y=True, row_points=row_points)
