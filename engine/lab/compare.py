"""Models side by side on one test text: their figures, and samples to read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from engine.decoding.samples import Sample, samples
from engine.decoding.settings import Request, Sampler
from engine.evaluation.intervals import bootstrap
from engine.figures import show, show_perplexity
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
    TransformerNeedsScale,
)
from engine.lab.result import Column, Example, Result, Row, origin_of
from engine.lab.settings import LabSettings
from engine.lab.verdicts import (
    AmongSome,
    LeadInBits,
    LeadInPerplexity,
    NoFigure,
    NoneCompare,
    OneModel,
    Standing,
)
from engine.library.saved import SavedModel
from engine.plots.plot import Plot, Series
from engine.progress import Progress, portion, silent
from engine.remarks import Remark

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
    interval: tuple[float, float] | None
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
        if scored in ranked and comparison.by_characters:
            row = replace(row, rank=index + 1, ranked_by="bits_per_character")
        elif scored in ranked:
            row = replace(row, rank=index + 1, ranked_by="perplexity")
        rows.append(row)

    details: list[Remark] = [SamplesUnfiltered()]
    if comparison.by_characters:
        details.append(RankedByCharacters())
        if any(scored.spelling_bits for scored in ranked):
            details.append(PaysForSpelling())
    elif any(not scored.text.known[scored.counted].all() for scored in ranked):
        details.append(PaysForOthersWords())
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
        conclusion=_conclude(comparison),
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


def _row(scored: Scored, drawn: list[Sample]) -> ModelRow:
    model, figure = scored.model, scored.perplexity
    interval = None
    if figure is not None and math.isfinite(figure):
        low, high = bootstrap(scored.log_probs, scored.counted, scored.text.ids, model.codec.end)
        interval = math.exp(-high), math.exp(-low)
    parameters = model.language_model.parameters
    _, tensors = model.language_model.save()
    # A pretrained model keeps its weights in files of its own.
    size = sum(tensor.nbytes for tensor in tensors.values()) or _BYTES_PER_WEIGHT * parameters
    return ModelRow(
        model=model.name,
        rank=None,
        ranked_by=None,
        kind=model.manifest.kind,
        perplexity=figure,
        interval=interval,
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
    label = "bits per character" if comparison.by_characters else "perplexity, with its 95% interval"
    return Plot(
        "How well each predicts: lower is better", label, "", series, y_axis=False, row_points=row_points
    )


def _conclude(comparison: Comparison) -> Remark:
    if len(comparison.scored) == 1:
        [only] = comparison.scored
        if only.knows_too_little:
            reason = KnowsTooLittle(only.model.name, only.model.codec.unknown_share(only.text))
            return NoFigure(reason, comparison.tested_on)
        return OneModel(only.model.name, only.perplexity, comparison.tested_on)
    ranked = comparison.ranked
    if not ranked:
        return NoneCompare()
    best, second = ranked[:2]
    verdict: Remark
    if comparison.by_characters:
        verdict = LeadInBits(
            Standing(best.model.name, best.bits_per_character or 0),
            Standing(second.model.name, second.bits_per_character or 0),
        )
    else:
        verdict = _lead_in_perplexity(best, second)
    if len(ranked) < len(comparison.scored):
        return AmongSome(len(ranked), verdict)
    return verdict


def _lead_in_perplexity(best: Scored, second: Scored) -> LeadInPerplexity:
    """Two intervals may overlap while the gap is sure, as both models find the same units hard."""
    leader = Standing(best.model.name, best.perplexity or math.inf)
    runner_up = Standing(second.model.name, second.perplexity or math.inf)
    if runner_up.figure == math.inf or best.counted.sum() < _FEW_TO_RESAMPLE:
        return LeadInPerplexity(leader, runner_up, interval=None)
    gains = np.subtract(best.log_probs, second.log_probs, where=best.counted, out=np.zeros(len(best.counted)))
    low, high = bootstrap(gains, best.counted, best.text.ids, best.model.codec.end)
    interval = _perplexity_saved(runner_up.figure, low), _perplexity_saved(runner_up.figure, high)
    return LeadInPerplexity(leader, runner_up, interval)


def _perplexity_saved(before: float, gain: float) -> float:
    """A gain in nats a token takes a perplexity from P to P·exp(-gain). The drop, rounded as it is shown."""
    saved = round(before * -math.expm1(-gain), 2)
    return saved or 0.0  # never -0.0, which prints with its sign
