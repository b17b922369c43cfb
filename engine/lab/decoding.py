"""The decoding lab: every strategy continues the same held-out prompts, and is set beside the real text.

A good strategy gives text like the real text, and not the most probable text: see Holtzman et al. (2020).
`strategies.py` measures one strategy. This file chooses the strategies, and ranks them.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.base.arrays import Floats
from engine.base.formatting import listed, show, show_perplexity
from engine.base.messages import N_, Message, _, ngettext, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Codec, Encoded
from engine.decoding.ranking import best_first
from engine.decoding.settings import DEFAULT_SAMPLER, Sampler
from engine.lab.conditions import Conditions
from engine.lab.result import Chart, Column, Measure, Result
from engine.lab.strategies import (
    BEAM,
    BEAM_WIDTH,
    GREEDY,
    HELD_OUT,
    Family,
    Metrics,
    Prompts,
    Strategy,
    StrategyRow,
)
from engine.library.saved import SavedModel
from engine.plots.plot import Plot, Point, Series

_SAMPLERS = [
    Sampler(),
    *(Sampler(temperature=temperature) for temperature in (0.5, 0.7, 0.9, 1.2)),
    *(Sampler(top_k=k) for k in (5, 40, 200)),
    *(Sampler(top_p=p) for p in (0.5, 0.8, 0.95)),
    DEFAULT_SAMPLER,
    Sampler(temperature=0, no_repeat=3),
    Sampler(temperature=0, repetition_penalty=1.3),
]
#: The lesson's five strategies, each at a usual setting.
LESSON = (
    GREEDY,
    BEAM,
    Strategy(Sampler(temperature=0.7)),
    Strategy(Sampler(top_k=40)),
    Strategy(Sampler(top_p=0.95)),
)
_LOOKS = {family: look for look, family in enumerate(Family)}
_COMMONEST = 50  # tokens, among which a word to ban is looked for
# Text is degenerate if its share of loops is so much above the real text's, or its length under this share.
_EXTRA_LOOPS, _ENOUGH_LENGTH = 0.1, 0.6
_REPETITIVE = 0.75  # of the real text's distinct bigrams, whichever prompts are left out
_STANDARD_ERRORS = 2  # a smaller gap is not significant
_NAMED_RIVALS = 3


def decoding(model: SavedModel, conditions: Conditions, progress: Progress = silent) -> Result[StrategyRow]:
    unseen = conditions.unseen_by(model)
    prompts = Prompts(model, unseen.text, conditions.settings)
    strategies = LESSON if conditions.in_brief else _all_strategies(unseen.text, model.codec)
    rows = [prompts.real_continuations()]
    for index, strategy in enumerate(strategies):
        own_progress = portion(progress, index, len(strategies))
        if strategy.beam:
            rows.append(prompts.continue_by_beam(strategy.beam, strategy.sampler, own_progress))
        elif strategy.sampler:
            rows.append(prompts.continue_by_sampling(strategy.sampler, own_progress))
    rows = _with_distances(rows)
    method = ngettext(
        "Each strategy continued the same {count} prompt for {length} tokens.",
        "Each strategy continued the same {count} prompts for {length} tokens.",
        len(prompts),
        length=prompts.continuation_length,
    )
    return Result(
        title=_("Decoding with {model}", model=model.name),
        columns=_columns(),
        rows=rows,
        plots=[_plot(rows)],
        conclusion=Note(_conclusion(rows)),
        tested_on=unseen.name,
        details=[Note(method)],
        warnings=unseen.warnings,
        headline=_headline(rows, conditions.in_brief),
        chart=_chart(rows),
    )


def _all_strategies(text: Encoded, codec: Codec) -> list[Strategy]:
    samplers = [*_SAMPLERS, *_banning_commonest_word(text, codec)]
    return [GREEDY, BEAM, *map(Strategy, samplers), Strategy(Sampler(no_repeat=3), BEAM_WIDTH)]


def _banning_commonest_word(text: Encoded, codec: Codec) -> list[Sampler]:
    """Pure sampling without the commonest word or, among characters, letter. Empty if there is no word."""
    for token in best_first(np.bincount(text.ids).astype(float), _COMMONEST).tolist():
        word = codec.tokens[token].strip()
        if word.isalpha():
            return [Sampler(ban=(word,))]
    return []


# Ranking


def _with_distances(rows: list[StrategyRow]) -> list[StrategyRow]:
    distances = _distances([row.metrics for row in rows]).tolist()
    return [replace(row, distance=distance) for row, distance in zip(rows, distances, strict=True)]


def _distances(metrics: Sequence[Metrics]) -> Floats:
    """Σ |value − real value| / range, over the metrics. The real text's come first."""
    values = np.array(metrics, float)  # (strategies, metrics)
    values[:, 0] = np.log(values[:, 0])  # perplexities differ by ratios
    values = values[:, np.isfinite(values).all(axis=0)]  # an unsmoothed model's perplexity is no guide
    ranges = np.ptp(values, axis=0).clip(min=1e-9)
    distances: Floats = (np.abs(values - values[0]) / ranges).sum(axis=1)
    return distances


def row_of(rows: Sequence[StrategyRow], strategy: Strategy) -> StrategyRow:
    return next(row for row in rows if row.strategy == strategy)


def _advisable(rows: Sequence[StrategyRow]) -> list[StrategyRow]:
    """A ban is never advised, since it serves a purpose of the user's own."""
    return [row for row in rows if row.strategy != HELD_OUT and not row.strategy.bans]


def closest(rows: Sequence[StrategyRow]) -> StrategyRow:
    return min(_advisable(rows), key=lambda row: row.distance)


def about_as_close(rows: Sequence[StrategyRow]) -> list[Strategy]:
    """The strategies that other prompts or another seed might well make the closest, by the jackknife."""
    best = closest(rows)
    # (folds, rows): how much further each row is than the best, with one fold of the prompts left out.
    distances = np.array([_distances(fold) for fold in zip(*(row.jackknife for row in rows), strict=True)])
    gaps = distances - distances[:, [rows.index(best)]]
    standard_errors = gaps.std(axis=0) * math.sqrt(len(gaps) - 1)
    margins = {
        row.strategy: _STANDARD_ERRORS * error for row, error in zip(rows, standard_errors, strict=True)
    }
    others = sorted((row for row in _advisable(rows) if row is not best), key=lambda row: row.distance)
    return [row.strategy for row in others if row.distance - best.distance <= margins[row.strategy]]


def not_degenerate(rows: Sequence[StrategyRow]) -> list[StrategyRow]:
    """The strategies that neither loop nor stop short, beside the real text."""
    real = row_of(rows, HELD_OUT)
    return [
        row
        for row in _advisable(rows)
        if row.repetition <= real.repetition + _EXTRA_LOOPS and row.length >= _ENOUGH_LENGTH * real.length
    ]


def most_predictable(rows: Sequence[StrategyRow]) -> StrategyRow:
    """The strategy with the most probable text, among those that are not degenerate if there are any."""
    return min(not_degenerate(rows) or _advisable(rows), key=lambda row: row.perplexity or math.inf)


# Concluding


def _headline(rows: Sequence[StrategyRow], in_brief: bool) -> Message:
    best, greedy, real = closest(rows).strategy.label, row_of(rows, GREEDY), row_of(rows, HELD_OUT)
    if about_as_close(rows):
        template = N_("Of {these}, {strategy} is closest to real text, but not significantly.")
    else:
        template = N_("Of {these}, {strategy} is closest to real text.")
    # Translators: the decoding strategies that were tried.
    verdict = _(template, these=_("these five") if in_brief else _("all these"), strategy=best)
    folds = zip(greedy.jackknife, real.jackknife, strict=True)
    if not all((own.distinct_2 or 1) < _REPETITIVE * (theirs.distinct_2 or 0) for own, theirs in folds):
        return verdict
    repetitive = _(
        "Greedy is repetitive: only {share:.0%} of its bigrams are distinct.", share=greedy.distinct_2
    )
    return sentences(verdict, repetitive)


def _conclusion(rows: Sequence[StrategyRow]) -> Message:
    best = closest(rows)
    return sentences(
        _(
            "The closest to real text is {strategy}, off by {distance:.2f} in all.",
            strategy=best.strategy.label,
            distance=best.distance,
        ),
        describe_closest(rows),
        _("Greedy ends in a loop {share:.0%} of the time.", share=row_of(rows, GREEDY).repetition),
        describe_beam_length(rows),
    )


def describe_closest(rows: Sequence[StrategyRow]) -> Message:
    """The metrics that make up the closest strategy's distance, and whether its lead is significant."""
    best, real = closest(rows), row_of(rows, HELD_OUT)
    perplexities = lead = None
    if all(row.perplexity is not None and math.isfinite(row.perplexity) for row in rows):
        perplexities = _(
            "Its perplexity is {own} (real text: {real}).",
            own=show_perplexity(best.perplexity),
            real=show_perplexity(real.perplexity),
        )
    diversities = _(
        "Its self-BLEU is {self_bleu} (real text: {real_self_bleu}), distinct {distinct} ({real_distinct}) "
        "and loops {loops:.0%} ({real_loops:.0%}).",
        self_bleu=show(best.self_bleu, ".2f"),
        real_self_bleu=show(real.self_bleu, ".2f"),
        distinct=show(best.distinct_2, ".2f"),
        real_distinct=show(real.distinct_2, ".2f"),
        loops=best.repetition,
        real_loops=real.repetition,
    )
    # A label may have a comma in it, so each is quoted.
    if rivals := [_("“{name}”", name=strategy.label) for strategy in about_as_close(rows)]:
        lead = _("Its lead over {strategies} is not significant.", strategies=listed(rivals, _NAMED_RIVALS))
    return sentences(perplexities, diversities, lead)


def describe_beam_length(rows: Sequence[StrategyRow]) -> Message:
    return ngettext(
        "Beam search, if it may stop, generates {count} token where the author wrote {real:.0f}.",
        "Beam search, if it may stop, generates {count} tokens where the author wrote {real:.0f}.",
        round(row_of(rows, BEAM).length),
        real=row_of(rows, HELD_OUT).length,
    )


# Showing


def _columns() -> list[Column[StrategyRow]]:
    return [
        Column(
            _("strategy"),
            lambda row: row.strategy.label,
            "",
            _("How each token is picked. held-out is what the author wrote."),
            is_label=True,
        ),
        Column(
            _("perplexity"),
            lambda row: row.perplexity,
            ",.1f",
            _("How surprising the text is to the model. Far below held-out is dull."),
        ),
        Column(
            _("self-BLEU"),
            lambda row: row.self_bleu,
            ".2f",
            _("How much the samples resemble each other, from 0 to 1."),
        ),
        Column(
            _("distinct"),
            lambda row: row.distinct_2,
            ".2f",
            _("Distinct-2: the share of bigrams that are not repeats of another."),
        ),
        Column(
            _("Zipf"),
            lambda row: row.zipf,
            ".2f",
            _("How steeply word frequency falls with rank; higher leans on few words."),
        ),
        Column(
            _("loops"),
            lambda row: row.repetition,
            ".0%",
            _("The share of samples that end in three copies of a phrase."),
        ),
        Column(
            _("copied"),
            lambda row: row.copied,
            ".0%",
            _("The share of tokens copied word for word from the training text."),
        ),
        Column(
            _("length"),
            lambda row: row.length,
            ".0f",
            _("The median number of tokens up to the first end token, if it may stop."),
        ),
        Column(
            # Translators: the distance from the real text.
            _("off by"),
            lambda row: row.distance,
            ".2f",
            _("How far perplexity, self-BLEU, distinct and loops are from held-out, in all."),
        ),
    ]


def _chart(rows: Sequence[StrategyRow]) -> Chart:
    real = row_of(rows, HELD_OUT)
    perplexities, distinct = [row.perplexity for row in rows], [row.distinct_2 for row in rows]
    return Chart(
        names=[_("real text") if row is real else row.strategy.label for row in rows],
        looks=[_LOOKS[row.strategy.family] if row.strategy.family else None for row in rows],
        measures=[
            Measure(_("perplexity (log)"), perplexities, ",.1f", is_log=True, reference=real.perplexity),
            Measure(_("distinct bigrams"), distinct, ".0%", full=1, reference=real.distinct_2),
            Measure(_("ends in a short loop"), [row.repetition for row in rows], ".0%", full=1),
        ],
        examples=[[replace(each, origin=None) for each in row.samples or ()] for row in rows],
        reference_label=_("real text, the aim"),
        marked_label=_("repeats itself"),
    )


def _plot(rows: list[StrategyRow]) -> Plot:
    points = [(row.distinct_2 or 0, row.perplexity or math.inf) for row in rows]
    series = []
    families: dict[Family, list[tuple[Point, str]]] = {}
    for row, point in zip(rows, points, strict=True):
        if row.strategy == HELD_OUT:
            series.append(Series(HELD_OUT.label, [point], "star", labels={point: _("real text")}))
        elif row.strategy.family:
            families.setdefault(row.strategy.family, []).append((point, row.strategy.label))
    for family, members in families.items():
        own_points = [point for point, label in members]
        series.append(Series(_(family.value), own_points, "dots", _LOOKS[family], labels=dict(members)))
    return Plot(
        _("Diversity against quality, for {model}: nearer the star is better", model=rows[0].model),
        _("diversity: distinct bigrams"),
        _("perplexity"),
        series,
        log_y=True,
        row_points={index: [point] for index, point in enumerate(points)},
    )
