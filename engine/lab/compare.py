"""The comparison: models side by side on one test text, with their scores and samples to read.

`ranking.py` scores the models, and decides which of them can be ranked against each other.
"""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import fmean
from typing import Any, Literal

import numpy as np

from engine.base.arrays import Floats
from engine.base.formatting import show, show_perplexity
from engine.base.messages import Message, _, ngettext, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.corpus.split.spans import sequence_starts
from engine.decoding.samples import Sample, samples
from engine.decoding.settings import Request, Sampler
from engine.evaluation.diversity import closes_punctuation
from engine.evaluation.intervals import Interval, middle_95, resampled_means
from engine.kinds import TRANSFORMER, is_recurrent
from engine.lab.conditions import Conditions
from engine.lab.ranking import Comparison, Scored, score_together
from engine.lab.result import Chart, Column, Example, Measure, Result, Row, origin_of
from engine.lab.settings import LabSettings
from engine.library.saved import SavedModel
from engine.plots.plot import Plot, Series

_SHOWN_SAMPLES = 10
# A small model generates four times the usual number of samples, since few have any quotes to judge.
# A large one is slow, so it generates half as many, and shorter ones.
_LARGE_MODEL = 30e6  # parameters
_SAMPLE_WORDS, _LARGE_SAMPLE_WORDS, _MOST_SAMPLE_TOKENS = 80, 40, 300
_FEW_TO_RESAMPLE = 100  # tokens
_BYTES_PER_WEIGHT = 4
_FEWEST_WITH_QUOTES, _LEAST_SHARE_WITH_QUOTES = 10, 0.05  # of the texts, for `_closed_share` to judge
_ROUNDING = 1e-5  # two codings of one model differ by up to this share of a score, always the same way
_JUDGED_TOKENS = 50_000  # of the test text, for how often it closes its quotes and brackets
_UP_TO_LAST_SENTENCE_END = re.compile(r".*(?:[.!?。！？][\"”’»」)]*\s|\n)", re.DOTALL)


@dataclass(frozen=True, kw_only=True)
class ModelRow(Row):
    rank: int | None
    ranked_by: Literal["perplexity", "bits_per_character"] | None
    kind: str
    perplexity: float | None
    #: 95% intervals: of its perplexity, and of its score minus the best model's.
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
    def is_ranked_in_bits(self) -> bool:
        return self.ranked_by == "bits_per_character"

    @property
    def score(self) -> float | None:
        """The metric that it is ranked by, or else its perplexity. Lower is better."""
        return self.bits_per_character if self.is_ranked_in_bits else self.perplexity

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        return {"name": record.pop("model"), **record}


def compare(
    models: Sequence[SavedModel], conditions: Conditions, progress: Progress = silent
) -> Result[ModelRow]:
    scoring, sampling = portion(progress, 0, 2), portion(progress, 1, 2)
    comparison = score_together(models, conditions, scoring)
    ranked = comparison.ranked
    in_order = [*ranked, *(scored for scored in comparison.scored if scored not in ranked)]
    rows = []
    for index, scored in enumerate(in_order):
        own_progress = portion(sampling, index, len(in_order), _("sampling {model}", model=scored.model.name))
        row = _row(scored, _draw_samples(scored.model, conditions.settings, own_progress))
        if scored in ranked:
            row = replace(
                row,
                rank=index + 1,
                ranked_by="bits_per_character" if comparison.by_characters else "perplexity",
                gap_interval=_gap_interval(scored, comparison),
            )
        rows.append(row)
    return Result(
        title=_("Comparison"),
        columns=_columns(comparison),
        rows=rows,
        plots=[_plot(comparison, rows, conditions.looks)],
        conclusion=Note(_conclusion(comparison, rows)),
        tested_on=comparison.tested_on,
        details=[Note(text) for text in _details(comparison, rows, in_order[0])],
        warnings=comparison.warnings,
        samples_side_by_side=True,
        headline=_headline(comparison, rows),
        chart=_chart(comparison, rows, conditions.looks),
    )


# Measuring


def _row(scored: Scored, drawn: list[Sample]) -> ModelRow:
    model, perplexities = scored.model, _bootstrap(scored)
    parameters = model.language_model.parameters
    tensors = model.language_model.save()[1]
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
        closed=_closed_share(_finished_texts(drawn, model.codec.end)),
        samples=[
            Example(sample.text, origin_of(sample.ids, model.copies)) for sample in drawn[:_SHOWN_SAMPLES]
        ],
    )


def _bootstrap(scored: Scored, by_characters: bool = False) -> Floats | None:
    """The perplexity, or bits per character, on each resample. Models that compare get the same resamples."""
    losses = scored.character_losses if by_characters else scored.token_losses
    if losses is None or scored.knows_too_little or scored.counted.sum() < _FEW_TO_RESAMPLE:
        return None
    if not np.isfinite(losses.values).all():
        return None
    means = resampled_means(losses)
    with np.errstate(over="ignore"):  # a network that has diverged
        return means if means is None or by_characters else np.exp(means)


def _gap_interval(scored: Scored, comparison: Comparison) -> Interval | None:
    """The paired bootstrap.

    Two models' own intervals may overlap while their gap is significant, as both find the same passages hard.
    """
    best = comparison.ranked[0]
    if scored is best:
        return None
    own, of_best = (_bootstrap(each, comparison.by_characters) for each in (scored, best))
    return None if own is None or of_best is None else middle_95(own - of_best)


def _draw_samples(model: SavedModel, settings: LabSettings, progress: Progress) -> list[Sample]:
    if model.language_model.parameters > _LARGE_MODEL or model.language_model.predicts_slowly:
        count, words = settings.samples // 2, _LARGE_SAMPLE_WORDS
    else:
        count, words = settings.samples * 4, _SAMPLE_WORDS
    max_tokens = min(words * model.codec.tokens_per_word, _MOST_SAMPLE_TOKENS)
    request = Request(samples=max(count, _SHOWN_SAMPLES), max_tokens=max_tokens, seed=settings.seed)
    no_prompt = model.codec.encode_prompt("")
    return list(samples(model.language_model, no_prompt, Sampler(), request, progress=progress))


def _closed_share(texts: Sequence[str]) -> float | None:
    """How often the texts close their quotes and brackets, which takes a memory of having opened them.

    None where too few texts have any, as with an editor's notes among poems.
    """
    closes = [each for each in map(closes_punctuation, texts) if each is not None]
    if len(closes) < max(_FEWEST_WITH_QUOTES, _LEAST_SHARE_WITH_QUOTES * len(texts)):
        return None
    return fmean(closes)


def _finished_texts(drawn: list[Sample], end: int) -> list[str]:
    """The samples that ended by themselves or, if the model seldom ends one, their whole sentences."""
    ended = [sample.text for sample in drawn if sample.ids[-1] == end]
    if len(ended) >= len(drawn) / 2:
        return ended
    matches = (_UP_TO_LAST_SENTENCE_END.match(sample.text) for sample in drawn)
    return [match[0] for match in matches if match]


def _sequences(scored: Scored) -> list[str]:
    """The first sequences of the test text."""
    ids, codec = scored.text.ids[:_JUDGED_TOKENS], scored.model.codec
    pieces = codec.pieces(ids.tolist(), scored.text.spellings)
    edges = [*sequence_starts(ids, codec.end).tolist(), len(pieces)]
    return ["".join(pieces[start:stop]) for start, stop in pairwise(edges)]


# Concluding


def _conclusion(comparison: Comparison, rows: list[ModelRow]) -> Message:
    if len(rows) == 1:
        [only], text = comparison.scored, comparison.tested_on
        if only.knows_too_little:
            missing = _("{model} has no perplexity on {text}.", model=only.model.name, text=text)
            return sentences(missing, only.why_no_score())
        return _(
            "{model} has perplexity {perplexity} on {text}.",
            model=only.model.name,
            perplexity=show_perplexity(only.perplexity),
            text=text,
        )
    ranked = [row for row in rows if row.rank]
    if not ranked:
        return _("No two of these models can be fairly ranked on this text.")
    if len(ranked) == len(rows):
        return describe_lead(ranked)
    some = ngettext(
        "Only {count} of these models can be ranked.",
        "Only {count} of these models can be ranked.",
        len(ranked),
    )
    return sentences(some, describe_lead(ranked))


def _headline(comparison: Comparison, rows: list[ModelRow]) -> Message:
    ranked = [row for row in rows if row.rank]
    if not ranked:
        return _conclusion(comparison, rows)
    best, rival = ranked[0], _rival_of_first(ranked)
    if _score_of(best) == math.inf:
        return describe_lead(ranked)
    return sentences(_describe_place(best, rival), _describe_scores(best, rival))


def describe_lead(best_first: Sequence[ModelRow]) -> Message:
    best, rival = best_first[0], _rival_of_first(best_first)
    if _score_of(best) == math.inf:
        return _(
            "{model} and {rival} both give the text probability 0, so neither is better.",
            model=best.model,
            rival=rival.model,
        )
    interval = None
    if rival.gap_interval:
        low, high = (show(end, ",.3f" if best.is_ranked_in_bits else ",.2f") for end in rival.gap_interval)
        interval = _(
            "Paired on the same passages, the difference has a 95% interval of {low} to {high}.",
            low=low,
            high=high,
        )
    if _is_significantly_behind(rival, best):
        verdict = _("The lead is significant.") if interval else None
    else:
        verdict = None if interval else _("The text is too short to test the difference.")
    return sentences(_describe_place(best, rival), _describe_scores(best, rival), interval, verdict)


def _rival_of_first(best_first: Sequence[ModelRow]) -> ModelRow:
    """The second, unless the first is significantly ahead of that one and not of another."""
    best, *others = best_first
    return next((row for row in others if not _is_significantly_behind(row, best)), others[0])


def _describe_place(best: ModelRow, rival: ModelRow) -> Message:
    """A model is called the best only if it is significantly ahead of every other one."""
    if _is_significantly_behind(rival, best):
        return _("{model} predicts best.", model=best.model)
    return _("{model} ranks first, but its lead is not significant.", model=best.model)


def _describe_scores(best: ModelRow, rival: ModelRow) -> Message:
    own, theirs = _score_of(best), _score_of(rival)
    if best.is_ranked_in_bits:
        return _(
            "It needs {own} bits per character, against {theirs} for {rival}.",
            own=show(own, ".2f"),
            theirs=show(theirs, ".2f"),
            rival=rival.model,
        )
    return _(
        "Its perplexity is {own}, against {theirs} for {rival}.",
        own=show_perplexity(own),
        theirs=show_perplexity(theirs),
        rival=rival.model,
    )


def _is_significantly_behind(row: ModelRow, best: ModelRow) -> bool:
    if row.gap_interval:
        return row.gap_interval[0] > _ROUNDING * _score_of(best)
    return _score_of(best) < _score_of(row) == math.inf


def _score_of(row: ModelRow) -> float:
    return math.inf if row.score is None else row.score


def _details(comparison: Comparison, rows: list[ModelRow], first: Scored) -> list[Message]:
    ranked = comparison.ranked
    details = [_("Samples are drawn with no filter.")]
    if comparison.by_characters:
        details.append(
            _("The ranking is by bits per character: perplexities over different tokens do not compare.")
        )
        if any(scored.spelling_bits for scored in ranked):
            details.append(
                _(
                    "In bits per character, a model also pays to flag each out-of-vocabulary token, and to "
                    "spell it with an n-gram of its vocabulary. It pays too for any spacing or case that its "
                    "tokens leave out."
                )
            )
    elif any(not scored.text.known[scored.counted].all() for scored in ranked):
        details.append(
            _("Each model pays for the words that only the others know, out of its probability for <unk>.")
        )
    if any(row.interval is None and (row.perplexity or math.inf) < math.inf for row in rows):
        details.append(
            _("This text is too short for a 95% interval, which needs several passages to resample.")
        )
    if _recurrence_beat_attention(ranked):
        details.append(
            _(
                "A small text favours a recurrent network, which is built to read in order. A Transformer "
                "must learn even that, and wins only with far more text and a GPU."
            )
        )
    if (really_closed := _closed_share(_sequences(first))) is not None:
        details.append(
            _(
                "Of the real {sequences} with quotes or brackets, {share:.0%} close them all.",
                sequences=first.model.codec.segmentation.sequences_label,
                share=really_closed,
            )
        )
    return details


def _recurrence_beat_attention(ranked: list[Scored]) -> bool:
    best_first = [scored.model.manifest.kind for scored in ranked]
    return TRANSFORMER in best_first and any(map(is_recurrent, best_first[: best_first.index(TRANSFORMER)]))


# Showing


def _columns(comparison: Comparison) -> list[Column[ModelRow]]:
    """A score is shown only in a column of scores that it compares with."""
    if len(comparison.scored) == 1:
        same_tokens = same_characters = comparison.scored
    else:
        same_tokens = [] if comparison.by_characters else comparison.ranked
        same_characters = comparison.same_characters if len(comparison.same_characters) > 1 else []
    by_tokens = [scored.model.name for scored in same_tokens]
    by_characters = [scored.model.name for scored in same_characters]
    return [
        Column(
            # Translators: the heading of the column of ranks.
            _("#"),
            lambda row: row.rank,
            "d",
            _("Its place among the models whose scores can be compared."),
            is_label=True,
        ),
        Column(_("model"), lambda row: row.model, "", _("The model's name."), is_label=True),
        Column(
            _("perplexity"),
            lambda row: row.perplexity,
            ",.1f",
            _("As unsure as if choosing evenly among this many tokens. Lower is better."),
            by_tokens,
        ),
        Column(
            _("95% interval"),
            lambda row: row.interval,
            ",.1f",
            _("Where the perplexity would fall on other samples of such text."),
            by_tokens,
        ),
        Column(
            _("bits/char"),
            lambda row: row.bits_per_character,
            ".2f",
            _("Surprisal per character, which compares models with different tokens."),
            by_characters,
        ),
        Column(
            _("spelling"),
            lambda row: row.spelling_bits or None,
            ".2f",
            _("The bits that go on spelling unknown words, and on spacing that its tokens leave out."),
            by_characters if comparison.by_characters else [],
        ),
        Column(
            _("unknown"),
            lambda row: row.unknown,
            ",d",
            _("The test text's out-of-vocabulary tokens. Those that no model knows are not scored."),
        ),
        Column(_("MB"), lambda row: row.megabytes, ",.1f", _("The size of the model's parameters.")),
        Column(_("trained, s"), lambda row: row.seconds, ",.2f", _("How long its training took.")),
        Column(
            # Translators: how often a model closes the quotes and brackets that it opens.
            _("closes"),
            lambda row: row.closed,
            ".0%",
            _("Of its samples with quotes or brackets, the share that close them all."),
        ),
    ]


def _chart(comparison: Comparison, rows: list[ModelRow], looks: Mapping[str, int]) -> Chart:
    """A model that is not ranked has no bar, since its score is on another scale."""
    scores = [row.score if row.rank or len(rows) == 1 else None for row in rows]
    if comparison.by_characters:
        measure = Measure(_("bits per character: shorter is better"), scores, ".2f")
    else:
        intervals = [row.interval if score else None for row, score in zip(rows, scores, strict=True)]
        measure = Measure(_("perplexity: shorter is better"), scores, ",.1f", intervals=intervals)
    return Chart(
        names=[row.model for row in rows],
        looks=[looks.get(row.model, place) for place, row in enumerate(rows)],
        measures=[measure],
        examples=[row.samples or () for row in rows],
        title=_("With a second model of this text, the two are ranked here.") if len(rows) == 1 else "",
    )


def _plot(comparison: Comparison, rows: list[ModelRow], looks: Mapping[str, int]) -> Plot:
    """A line for each ranked model, across its interval."""
    plotted = rows if len(rows) == 1 else [row for row in rows if row.rank]
    series = []
    for place, row in enumerate(plotted):
        score = _score_of(row)
        interval = () if comparison.by_characters else row.interval or ()
        points = [(x, -place) for x in sorted([score, *interval])]
        label = show(score, ".2f") if comparison.by_characters else show_perplexity(score)
        series.append(Series(row.model, points, look=looks.get(row.model), labels={(score, -place): label}))
    if comparison.by_characters:
        x_label = _("bits per character")
    elif any(len(each.points) > 1 for each in series):
        x_label = _("perplexity, with its 95% interval")
    else:
        x_label = _("perplexity")
    title = _("How well each predicts {text}: lower is better", text=comparison.tested_on)
    return Plot(title, x_label, "", series, y_axis=False)
