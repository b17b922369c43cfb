"""Models side by side on one test text: their figures, and samples to read."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import fmean

import numpy as np

from engine.corpus.split import unit_starts
from engine.decoding.samples import samples
from engine.decoding.settings import Request, Sampler
from engine.evaluation.contest import Contest, Entry, hold_contest, too_unknown
from engine.evaluation.diversity import closes_marks
from engine.evaluation.perplexity import bootstrap
from engine.evaluation.result import Column, Plot, Result, Row, Series, show, show_perplexity
from engine.evaluation.trial import Effort, Trial
from engine.models.loading import SavedModel
from engine.progress import Progress, portion, silent

SHOWN_SAMPLES = 10
_FEW_MARKED, _RARELY_MARKED = 10, 0.05  # a count of samples, and a share of them
_FEW_TO_RESAMPLE = 100  # tokens
_LAST_SENTENCE_END = re.compile(r".*(?:[.!?。！？][\"”’»」)]*\s|\n)", re.DOTALL)
COLUMNS = [
    Column("rank", "#", "d", "Its place among the models whose figures can be compared."),
    Column("name", "model", "", "The model's name."),
    Column(
        "perplexity",
        "perplexity",
        ",.1f",
        "As unsure as if choosing evenly among this many tokens. Lower is better.",
    ),
    Column(
        "interval", "95% interval", ",.1f", "Where the perplexity would fall on other samples of such text."
    ),
    Column(
        "bits_per_character",
        "bits/char",
        ".2f",
        "Surprise per character, which compares models with different tokens.",
    ),
    Column(
        "unknown",
        "unknown",
        ",d",
        "Tokens of the test text that the model has never seen. Those that none knows are left out.",
    ),
    Column("megabytes", "MB", ",.1f", "The size of the model's numbers."),
    Column("seconds", "trained, s", ",.2f", "How long its training took."),
    Column(
        "closed", "closes", ".0%", "Of its samples with quotes or brackets, the share that close them all."
    ),
]


def compare(models: Sequence[SavedModel], trial: Trial, progress: Progress = silent) -> Result:
    contest = hold_contest(models, trial, portion(progress, 0, 2))
    ranked = contest.ranked
    entries = [*ranked, *(entry for entry in contest.entries if entry not in ranked)]
    rows = []
    for index, entry in enumerate(entries):
        part = portion(portion(progress, 1, 2), index, len(entries), f"sampling {entry.model.name}")
        standing: Row = {"rank": None, "ranked_by": None}
        if entry in ranked:
            measure = "bits_per_character" if contest.by_characters else "perplexity"
            standing = {"rank": index + 1, "ranked_by": measure}
        rows.append(standing | _figures(entry) | _writing(entry.model, trial.effort, part))

    details = ["Samples are drawn with no filter."]
    if contest.by_characters:
        details.append(
            "The ranking is by bits per character: perplexities over different tokens do not compare."
        )
    elif any(not entry.text.known[entry.counted].all() for entry in ranked):
        details.append("Each model pays for the words that only the others know, out of what it gives <unk>.")
    if (real := _closed_share(_units(entries[0]))) is not None:
        details.append(f"The real text closes its quotes and brackets in {real:.0%} of such units.")
    columns, plots = _columns(contest), [_plot(contest, rows)]
    return Result(
        "Comparison", columns, rows, plots, _conclude(contest), contest.tested_on, details, contest.cautions
    )


def _columns(contest: Contest) -> list[Column]:
    """A figure is shown only in a column of figures that it compares with."""
    by_tokens = [] if contest.by_characters else contest.ranked
    by_characters = contest.same_characters if len(contest.same_characters) > 1 else []
    if len(contest.entries) == 1:
        by_tokens = by_characters = contest.entries
    sharing = {"perplexity": by_tokens, "interval": by_tokens, "bits_per_character": by_characters}
    return [
        replace(column, models=[entry.model.name for entry in sharing[column.key]])
        if column.key in sharing
        else column
        for column in COLUMNS
    ]


def _units(entry: Entry) -> list[str]:
    """The first units of the test text."""
    ids, codec = entry.text.ids[:50_000], entry.model.codec
    pieces, starts = codec.pieces(ids.tolist(), entry.text.spellings), unit_starts(ids, codec.end).tolist()
    return ["".join(pieces[start:stop]) for start, stop in pairwise([*starts, len(pieces)])]


def _figures(entry: Entry) -> Row:
    model, figure = entry.model, entry.perplexity
    interval = None
    if figure is not None and math.isfinite(figure):
        low, high = bootstrap(entry.scores, entry.counted, entry.text.ids, model.codec.end)
        interval = [math.exp(-high), math.exp(-low)]
    _, tensors = model.language_model.save()
    parameters = model.language_model.parameters
    return {
        "name": model.name,
        "kind": model.manifest.kind,
        "perplexity": figure,
        "interval": interval,
        "bits_per_character": entry.bits_per_character,
        "tokens": len(entry.scores),
        "unknown": int(np.count_nonzero(~entry.text.known)),
        "trained_on": entry.trained_on,
        "parameters": parameters,
        "megabytes": (sum(tensor.nbytes for tensor in tensors.values()) or 4 * parameters) / 1e6,
        "seconds": model.run.ended.seconds if model.run.ended else None,
    }


def _writing(model: SavedModel, effort: Effort, progress: Progress) -> Row:
    lm, codec = model.language_model, model.codec
    large = lm.parameters > 30e6
    count = max(effort.samples // 2 if large else effort.samples * 4, SHOWN_SAMPLES)
    request = Request(
        count, max_tokens=min((40 if large else 80) * codec.tokens_per_word, 300), seed=effort.seed
    )
    drawn = list(samples(lm, codec.encode_prompt(""), Sampler(), request, progress=progress))
    shown = [
        {"text": s.text, "copied": bool(model.copies.mark(s.ids).any()) if model.copies else None}
        for s in drawn[:SHOWN_SAMPLES]
    ]
    # A sample that was cut short is judged on its whole sentences, if the model seldom ends one.
    judged = [s.text for s in drawn if s.ids[-1] == codec.end]
    if len(judged) < len(drawn) / 2:
        judged = [found[0] for s in drawn if (found := _LAST_SENTENCE_END.match(s.text))]
    return {"closed": _closed_share(judged), "samples": shown}


def _closed_share(texts: Sequence[str]) -> float | None:
    """None where too few have any quotes or brackets, as with an editor's notes among poems."""
    verdicts = [verdict for verdict in map(closes_marks, texts) if verdict is not None]
    return fmean(verdicts) if len(verdicts) >= max(_FEW_MARKED, _RARELY_MARKED * len(texts)) else None


def _plot(contest: Contest, rows: list[Row]) -> Plot:
    """A line for each ranked model, across its interval."""
    series = []
    for place, row in enumerate(rows if len(rows) == 1 else rows[: len(contest.ranked)]):
        figures = sorted([row["perplexity"] or math.inf, *(row["interval"] or ())])
        figures = [row["bits_per_character"]] if contest.by_characters else figures
        series.append(Series(row["name"], [(figure, -place) for figure in figures]))
    label = "bits per character" if contest.by_characters else "perplexity, with its 95% interval"
    return Plot(label, "", series, y_axis=False)


def _conclude(contest: Contest) -> str:
    if len(contest.entries) == 1:
        [only] = contest.entries
        if only.knows_too_little:
            return f"{only.model.name} has no figure on {contest.tested_on}: {too_unknown(only)}."
        return f"{only.model.name} has perplexity {show_perplexity(only.perplexity)} on {contest.tested_on}."
    if not (ranked := contest.ranked):
        return "No two of these models can be fairly ranked on this text."
    best, second = ranked[:2]
    scope = "" if len(ranked) == len(contest.entries) else f"Of the {len(ranked)} models that compare, "
    if contest.by_characters:
        ours, theirs = (show(entry.bits_per_character, ".2f") for entry in (best, second))
        if ours == theirs:
            return f"{scope}{best.model.name} and {second.model.name} are level, at {ours} bits a character."
        return (
            f"{scope}{best.model.name} predicts best, at {ours} bits a character "
            f"against {theirs} for {second.model.name}."
        )
    return scope + _verdict(best, second)


def _verdict(best: Entry, second: Entry) -> str:
    """Two intervals may overlap while the gap is sure, as both models find the same units hard."""
    ours, theirs = best.perplexity or math.inf, second.perplexity or math.inf
    if ours == math.inf:
        return (
            f"{best.model.name} and {second.model.name} both find the text impossible, so neither is better."
        )
    figures = f"perplexity {show_perplexity(ours)} against {show_perplexity(theirs)} for {second.model.name}"
    if theirs == math.inf:
        return f"{best.model.name} predicts best, with {figures}."
    if best.counted.sum() < _FEW_TO_RESAMPLE:
        return f"{best.model.name} has {figures}, on so little text that the gap could be chance."
    gains = np.subtract(best.scores, second.scores, where=best.counted, out=np.zeros(len(best.scores)))
    interval = bootstrap(gains, best.counted, best.text.ids, best.model.codec.end)
    low, high = (_perplexity_saved(theirs, gain) for gain in interval)
    ends = f"{show(low, ',.2f')} to {show(high, ',.2f')}"
    paired = f"Paired on the same units, the difference has a 95% interval of {ends}"
    if low > 0:
        return f"{best.model.name} predicts best, with {figures}. {paired}: too large to be chance."
    return f"{best.model.name} has {figures}. {paired}, so it could be chance."


def _perplexity_saved(before: float, gain: float) -> float:
    """A gain in nats a token takes a perplexity from P to P·exp(-gain). The drop, rounded as it is shown."""
    saved = round(before * -math.expm1(-gain), 2)
    return saved or 0.0  # never -0.0, which prints with its sign
