"""Models side by side on one test text: their figures, and samples to read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from engine.base.arrays import Floats
from engine.base.formatting import show, show_perplexity
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.decoding.samples import Sample, samples
from engine.decoding.settings import Request, Sampler
from engine.evaluation.intervals import Interval, middle_95, resampled_means
from engine.kinds import TRANSFORMER, is_recurrent
from engine.lab.closing import closed_share, real_units, whole_texts
from engine.lab.comparable import Comparison, Scored, score_together
from engine.lab.conditions import Conditions
from engine.lab.remarks import (
    KnowsTooLittle,
    PaysForOthersWords,
    PaysForSpelling,
    RankedByCharacters,
    RealTextCloses,
    SamplesUnfiltered,
    TooShortForIntervals,
    TransformerNeedsScale,
)
from engine.lab.result import Column, Example, Result, Row, origin_of
from engine.lab.settings import LabSettings
from engine.lab.verdicts import AmongSome, Lead, NoFigure, NoneCompare, OneModel, Standing
from engine.library.saved import SavedModel
from engine.plots.plot import Plot, Series

_SHOWN_SAMPLES = 10
# A small model writes four times the usual number of samples, since few have any quotes to judge.
# A large one is slow, so it writes half as many, and shorter ones.
_LARGE_MODEL = 30e6  # parameters
_SAMPLE_WORDS, _LARGE_SAMPLE_WORDS, _MOST_SAMPLE_TOKENS = 80, 40, 300
_FEW_TO_RESAMPLE = 100  # tokens
_BYTES_PER_WEIGHT = 4


@dataclass(frozen=True, kw_only=True)
class ModelRow(Row):
    rank: int | None
    ranked_by: Literal["perplexity", "bits_per_character"] | None
    kind: str
    perplexity: float | None
    #: 95% intervals: of its perplexity, and of the figure that it is ranked by minus the best model's.
    interval: Interval | None
    gap_interval: Interval | None
    bits_per_character: float | None
    spelling_bits: float | None
    tokens: int
    unknown: int
    trained_on: bool
    parameters: int
    megabytes: float
    seconds: float | None
    closed: float | None

    @property
    def figure(self) -> float | None:
        """The one that it is ranked by, or else its perplexity."""
        return self.bits_per_character if self.ranked_by == "bits_per_character" else self.perplexity

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        return {"name": record.pop("model"), **record}


_RANK = Column[ModelRow](
    "#", lambda row: row.rank, "d", "Its place among the models whose figures can be compared.", is_label=True
)
_MODEL = Column[ModelRow]("model", lambda row: row.model, "", "The model's name.", is_label=True)
_PERPLEXITY = Column[ModelRow](
    "perplexity",
    lambda row: row.perplexity,
    ",.1f",
    "As unsure as if choosing evenly among this many tokens. Lower is better.",
)
_INTERVAL = Column[ModelRow](
    "95% interval",
    lambda row: row.interval,
    ",.1f",
    "Where the perplexity would fall on other samples of such text.",
)
_BITS = Column[ModelRow](
    "bits/char",
    lambda row: row.bits_per_character,
    ".2f",
    "Surprise per character, which compares models with different tokens.",
)
_SPELLING = Column[ModelRow](
    "spelling",
    lambda row: row.spelling_bits or None,
    ".2f",
    "How many of those bits go on spelling unknown words, and on spacing that its tokens leave out.",
)
_OTHER_COLUMNS: list[Column[ModelRow]] = [
    Column(
        "unknown",
        lambda row: row.unknown,
        ",d",
        "Tokens of the test text that the model has never seen. Those that none knows are left out.",
    ),
    Column("MB", lambda row: row.megabytes, ",.1f", "The size of the model's numbers."),
    Column("trained, s", lambda row: row.seconds, ",.2f", "How long its training took."),
    Column(
        "closes",
        lambda row: row.closed,
        ".0%",
        "Of its samples with quotes or brackets, the share that close them all.",
    ),
]


def compare(
    models: Sequence[SavedModel], conditions: Conditions, progress: Progress = silent
) -> Result[ModelRow]:
    scoring = portion(progress, 0, 2)
    sampling = portion(progress, 1, 2)
    comparison = score_together(models, conditions, scoring)
    ranked = comparison.ranked
    in_order = [*ranked, *(scored for scored in comparison.scored if scored not in ranked)]
    rows = []
    for index, scored in enumerate(in_order):
        own_progress = portion(sampling, index, len(in_order), f"sampling {scored.model.name}")
        row = _row(scored, _draw_samples(scored.model, conditions.settings, own_progress))
        if scored in ranked:
            row = replace(
                row,
                rank=index + 1,
                ranked_by="bits_per_character" if comparison.by_characters else "perplexity",
                gap_interval=_gap_interval(scored, comparison),
            )
        rows.append(row)

    details: list[Note] = [SamplesUnfiltered()]
    if comparison.by_characters:
        details.append(RankedByCharacters())
        if any(scored.spelling_bits for scored in ranked):
            details.append(PaysForSpelling())
    elif any(not scored.text.known[scored.counted].all() for scored in ranked):
        details.append(PaysForOthersWords())
    if any(row.interval is None and (row.perplexity or math.inf) < math.inf for row in rows):
        details.append(TooShortForIntervals())
    if _recurrence_beat_attention(ranked):
        details.append(TransformerNeedsScale())
    really_closed = closed_share(real_units(in_order[0]))
    if really_closed is not None:
        details.append(RealTextCloses(really_closed))
    return Result(
        title="Comparison",
        columns=_columns(comparison),
        rows=rows,
        plots=[_plot(comparison, rows, conditions.looks)],
        conclusion=_conclude(comparison, rows),
        tested_on=comparison.tested_on,
        details=details,
        cautions=comparison.cautions,
        samples_side_by_side=True,
    )


def _recurrence_beat_attention(ranked: list[Scored]) -> bool:
    best_first = [scored.model.manifest.kind for scored in ranked]
    if TRANSFORMER not in best_first:
        return False
    ahead_of_it = best_first[: best_first.index(TRANSFORMER)]
    return any(map(is_recurrent, ahead_of_it))


def _resampled_figures(scored: Scored, by_characters: bool = False) -> Floats | None:
    """Its perplexity, or its bits per character, on each draw. Models that compare have the same draws."""
    losses = scored.character_losses if by_characters else scored.token_losses
    if losses is None or scored.knows_too_little or scored.counted.sum() < _FEW_TO_RESAMPLE:
        return None
    if not np.isfinite(losses.values).all():
        return None
    means = resampled_means(losses)
    return means if means is None or by_characters else np.exp(means)


def _gap_interval(scored: Scored, comparison: Comparison) -> Interval | None:
    """Two models' intervals may overlap while their gap is sure, as both find the same passages hard."""
    best = comparison.ranked[0]
    if scored is best:
        return None
    own, of_best = (_resampled_figures(each, comparison.by_characters) for each in (scored, best))
    return None if own is None or of_best is None else middle_95(own - of_best)


def _row(scored: Scored, drawn: list[Sample]) -> ModelRow:
    model, perplexities = scored.model, _resampled_figures(scored)
    parameters = model.language_model.parameters
    _, tensors = model.language_model.save()
    # A pretrained model keeps its weights in files of its own.
    size = sum(tensor.nbytes for tensor in tensors.values()) or _BYTES_PER_WEIGHT * parameters
    return ModelRow(
        model=model.name,
        rank=None,
        ranked_by=None,
        kind=model.manifest.kind,
        perplexity=scored.perplexity,
        interval=None if perplexities is None else middle_95(perplexities),
        gap_interval=None,
        bits_per_character=scored.bits_per_character,
        spelling_bits=scored.spelling_bits,
        tokens=len(scored.log_probs),
        unknown=scored.unknown_tokens,
        trained_on=scored.trained_on,
        parameters=parameters,
        megabytes=size / 1e6,
        seconds=model.training_seconds,
        closed=closed_share(whole_texts(drawn, model.codec.end)),
        samples=[
            Example(sample.text, origin_of(sample.ids, model.copies)) for sample in drawn[:_SHOWN_SAMPLES]
        ],
    )


def _draw_samples(model: SavedModel, settings: LabSettings, progress: Progress) -> list[Sample]:
    if model.language_model.parameters > _LARGE_MODEL:
        count, words = settings.samples // 2, _LARGE_SAMPLE_WORDS
    else:
        count, words = settings.samples * 4, _SAMPLE_WORDS
    max_tokens = min(words * model.codec.tokens_per_word, _MOST_SAMPLE_TOKENS)
    request = Request(samples=max(count, _SHOWN_SAMPLES), max_tokens=max_tokens, seed=settings.seed)
    no_prompt = model.codec.encode_prompt("")
    return list(samples(model.language_model, no_prompt, Sampler(), request, progress=progress))


def _columns(comparison: Comparison) -> list[Column[ModelRow]]:
    """A figure is shown only in a column of figures that it compares with."""
    if len(comparison.scored) == 1:
        by_tokens = by_characters = comparison.scored
    else:
        by_tokens = [] if comparison.by_characters else comparison.ranked
        by_characters = comparison.same_characters if len(comparison.same_characters) > 1 else []

    def only(column: Column[ModelRow], group: list[Scored]) -> Column[ModelRow]:
        return replace(column, models=[scored.model.name for scored in group])

    figures = [only(_PERPLEXITY, by_tokens), only(_INTERVAL, by_tokens), only(_BITS, by_characters)]
    if comparison.by_characters:
        figures.append(only(_SPELLING, by_characters))
    return [_RANK, _MODEL, *figures, *_OTHER_COLUMNS]


def _plot(comparison: Comparison, rows: list[ModelRow], looks: Mapping[str, int]) -> Plot:
    """A line for each ranked model, across its interval."""
    plotted = rows if len(rows) == 1 else [row for row in rows if row.rank]
    series, row_points = [], {}
    for place, row in enumerate(plotted):
        figure = math.inf if row.figure is None else row.figure
        interval = () if comparison.by_characters else row.interval or ()
        points = [(x, -place) for x in sorted([figure, *interval])]
        written = show(figure, ".2f") if comparison.by_characters else show_perplexity(figure)
        series.append(
            Series(row.model, points, look=looks.get(row.model), labels={(figure, -place): written})
        )
        row_points[place] = [(figure, -place)]
    label = "bits per character" if comparison.by_characters else "perplexity"
    if any(len(each.points) > 1 for each in series):
        label += ", with its 95% interval"
    title = f"How well each predicts {comparison.tested_on}: lower is better"
    return Plot(title, label, "", series, y_axis=False, row_points=row_points)


def _conclude(comparison: Comparison, rows: list[ModelRow]) -> Note:
    if len(comparison.scored) == 1:
        [only] = comparison.scored
        if only.knows_too_little:
            reason = KnowsTooLittle(only.model.name, only.model.codec.unknown_share(only.text))
            return NoFigure(reason, comparison.tested_on)
        return OneModel(only.model.name, only.perplexity, comparison.tested_on)
    ranked = [row for row in rows if row.rank]
    if not ranked:
        return NoneCompare()
    best, *others = (Standing(row.model, math.inf if row.figure is None else row.figure) for row in ranked)
    leads = [
        Lead(best, other, row.gap_interval, comparison.by_characters)
        for other, row in zip(others, ranked[1:], strict=True)
    ]
    # The best model must be surely ahead of every other, and not only of the second.
    verdict = next((lead for lead in leads if not lead.is_sure), leads[0])
    return AmongSome(len(ranked), verdict) if len(ranked) < len(rows) else verdict
