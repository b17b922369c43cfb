"""The decoding lab: every strategy continues the same held-out prompts, beside what really came."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.base.arrays import Floats
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Codec, Encoded
from engine.decoding.ranking import best_first
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.lab.conditions import Conditions
from engine.lab.continuing import Continuer, Profile, StrategyRow
from engine.lab.remarks import SamePrompts
from engine.lab.result import Column, Result
from engine.lab.strategy import BEAM_WIDTH, HELD_OUT, Strategy
from engine.lab.verdicts import Beside, Closeness, ClosestStrategy
from engine.library.saved import SavedModel
from engine.plots.plot import Plot, Point, Series

_COMMONEST = 50  # tokens, among which a word to ban is looked for
_SAMPLERS = [
    Sampler(temperature=0),
    Sampler(),
    *(Sampler(temperature=temperature) for temperature in (0.5, 0.7, 0.9, 1.2)),
    *(Sampler(top_k=k) for k in (5, 40, 200)),
    *(Sampler(top_p=p) for p in (0.5, 0.8, 0.95)),
    DEFAULT_SAMPLER,
    Sampler(temperature=0, no_repeat=3),
    Sampler(temperature=0, repetition_penalty=1.3),
]
_BEAM_RESTRAINTS = [None, Sampler(no_repeat=3)]
# A sound strategy loops in at most so many more of its samples than the author, and writes this much.
_EXTRA_LOOPS, _ENOUGH_LENGTH = 0.1, 0.6
_ERRORS = 2  # a gap of under so many standard errors could be chance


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
    continuer = Continuer(model, unseen.text, conditions.settings)
    sampling = portion(progress, 0, 2)
    searching = portion(progress, 1, 2)
    samplers = [*_SAMPLERS, *_banning_commonest_word(unseen.text, model.codec)]
    greedy, *sampled = (
        continuer.by_sampler(sampler, portion(sampling, index, len(samplers)))
        for index, sampler in enumerate(samplers)
    )
    beam, restrained_beam = (
        continuer.by_beam(BEAM_WIDTH, restraints, portion(searching, index, len(_BEAM_RESTRAINTS)))
        for index, restraints in enumerate(_BEAM_RESTRAINTS)
    )
    rows = _with_distances([continuer.by_author(), greedy, beam, *sampled, restrained_beam])
    beam_length = Beside(beam.length, row_of(rows, HELD_OUT).length)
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


def _banning_commonest_word(text: Encoded, codec: Codec) -> list[Sampler]:
    """Pure sampling without it; among characters, without the commonest letter. None if there is no word."""
    for token in best_first(np.bincount(text.ids).astype(float), _COMMONEST).tolist():
        word = codec.tokens[token].strip()
        if word.isalpha():
            return [Sampler(ban=(word,))]
    return []


def _with_distances(rows: list[StrategyRow]) -> list[StrategyRow]:
    distances = _distances([row.profile for row in rows]).tolist()
    return [replace(row, distance=distance) for row, distance in zip(rows, distances, strict=True)]


def _distances(profiles: Sequence[Profile]) -> Floats:
    """From the first profile, with each figure scaled by its range over them all."""
    figures = np.array(profiles, float)
    figures[:, 0] = np.log(figures[:, 0])
    is_finite = np.isfinite(figures).all(axis=0)  # an unsmoothed model's perplexity is no guide
    figures = figures[:, is_finite]
    ranges = np.ptp(figures, axis=0).clip(min=1e-9)
    distances: Floats = (np.abs(figures - figures[0]) / ranges).sum(axis=1)
    return distances


def _about_as_close(rows: Sequence[StrategyRow]) -> tuple[Strategy, ...]:
    """The strategies that other prompts or another seed might well make the closest, by the jackknife."""
    best = closest(rows)
    # (folds, rows): how much further each row is than the best, with one fold of the prompts left out.
    distances = np.array(
        [_distances(each) for each in zip(*(row.partial_profiles for row in rows), strict=True)]
    )
    gaps = distances - distances[:, [rows.index(best)]]
    errors = dict(
        zip((row.strategy for row in rows), gaps.std(axis=0) * math.sqrt(len(gaps) - 1), strict=True)
    )
    others = sorted((row for row in _generated(rows) if row is not best), key=lambda row: row.distance)
    return tuple(
        row.strategy for row in others if row.distance - best.distance <= _ERRORS * errors[row.strategy]
    )


def row_of(rows: Sequence[StrategyRow], strategy: Strategy) -> StrategyRow:
    return next(row for row in rows if row.strategy == strategy)


def _generated(rows: Sequence[StrategyRow]) -> list[StrategyRow]:
    """Those that could be advised. A ban serves a purpose of the user's own."""
    return [row for row in rows if row.strategy != HELD_OUT and not row.strategy.bans]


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
        about_as_close=_about_as_close(rows),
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
    points = [(row.distinct_2 or 0, row.perplexity or math.inf) for row in rows]
    series = []
    families: dict[str, list[tuple[Point, str]]] = {}
    for row, point in zip(rows, points, strict=True):
        if row.strategy == HELD_OUT:
            series.append(Series(str(HELD_OUT), [point], "star", labels={point: "real text"}))
        elif row.strategy.family:
            families.setdefault(row.strategy.family, []).append((point, str(row.strategy)))
    for look, (family, members) in enumerate(families.items()):
        series.append(Series(family, [point for point, _ in members], "dots", look, labels=dict(members)))
    return Plot(
        f"Diversity against quality, for {rows[0].model}: nearer the star is better",
        "diversity: distinct pairs",
        "perplexity",
        series,
        log_y=True,
        row_points={index: [point] for index, point in enumerate(points)},
    )
