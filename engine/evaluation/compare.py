"""Models side by side on one test text: their figures, and samples to read."""

import math
import re
from collections.abc import Iterable, Sequence
from statistics import fmean

import numpy as np

from engine.corpus.split import unit_starts
from engine.decoding.samples import samples
from engine.decoding.settings import Request, Sampler
from engine.evaluation.contest import Contest, Entry, hold_contest
from engine.evaluation.diversity import closes_marks
from engine.evaluation.perplexity import bootstrap, perplexity
from engine.evaluation.result import Column, Plot, Result, Row, Series, show
from engine.evaluation.trial import Effort, Trial
from engine.models.loading import SavedModel
from engine.progress import Progress, portion, silent

SHOWN_SAMPLES = 10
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
        "Tokens of the test text that the model has never seen. They are left out.",
    ),
    Column("megabytes", "MB", ",.1f", "The size of the model's numbers."),
    Column("seconds", "trained, s", ",.2f", "How long its training took."),
    Column(
        "closed", "closes", ".0%", "Of its samples with quotes or brackets, the share that close them all."
    ),
]


def compare(models: Sequence[SavedModel], trial: Trial, progress: Progress = silent) -> Result:
    contest = hold_contest(models, trial, portion(progress, 0, 2))
    entries = [*contest.ranked, *(e for e in contest.entries if e not in contest.ranked)]
    rows = []
    for index, entry in enumerate(entries):
        part = portion(portion(progress, 1, 2), index, len(entries), f"sampling {entry.model.name}")
        rank = index + 1 if entry in contest.ranked else None
        measure = rank and ("bits_per_character" if contest.by_characters else "perplexity")
        rows.append(
            {
                "rank": rank,
                "ranked_by": measure,
                **_figures(entry),
                **_writing(entry.model, trial.effort, part),
            }
        )

    notes = [f"Scored on {contest.about_text}; samples are drawn with no filter.", *contest.notes]
    text, codec = entries[0].text, entries[0].model.codec
    pieces = codec.pieces(text.ids[:50_000].tolist(), text.spellings)
    starts = unit_starts(text.ids[:50_000], codec.end).tolist()
    units = ["".join(pieces[a:b]) for a, b in zip(starts, [*starts[1:], len(pieces)], strict=True)]
    if len(units) > 1 and (real := _closed_share(units)) is not None:
        notes.append(f"The real text closes its quotes and brackets in {real:.0%} of such units.")
    return Result("Comparison", COLUMNS, rows, [_plot(contest, rows)], _conclude(contest, rows), notes)


def _figures(entry: Entry) -> Row:
    model, figure = entry.model, perplexity(entry.scores[entry.counted])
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


def _closed_share(texts: Iterable[str]) -> float | None:
    verdicts = [verdict for verdict in map(closes_marks, texts) if verdict is not None]
    return fmean(verdicts) if verdicts else None


def _plot(contest: Contest, rows: list[Row]) -> Plot:
    """A line for each ranked model, across its interval."""
    series = []
    for place, row in enumerate(rows[: len(contest.ranked) or 1]):
        figures = sorted([row["perplexity"] or math.inf, *(row["interval"] or ())])
        figures = [row["bits_per_character"]] if contest.by_characters and contest.ranked else figures
        series.append(Series(row["name"], [(figure, -place) for figure in figures]))
    label = (
        "bits per character"
        if contest.by_characters and contest.ranked
        else "perplexity, with its 95% interval"
    )
    return Plot(label, "", series, y_axis=False)


def _conclude(contest: Contest, rows: list[Row]) -> str:
    if len(rows) == 1:
        return (
            f"{rows[0]['name']} has perplexity {show(rows[0]['perplexity'], ',.1f')} on {contest.about_text}."
        )
    if not contest.ranked:
        return "No two of these models can be fairly ranked on this text."
    (best, second, *_), names = contest.ranked, [row["name"] for row in rows]
    if contest.by_characters:
        ours, theirs = (show(row["bits_per_character"], ".2f") for row in rows[:2])
        return f"{names[0]} predicts best, at {ours} bits a character against {theirs} for {names[1]}."
    ours, theirs = (show(row["perplexity"], ",.1f") for row in rows[:2])
    if not math.isfinite(best.loss):
        return "Every one of these models finds the text impossible, so none is better."
    clear = not math.isfinite(second.loss)
    if not clear:  # paired: the same units are resampled for both
        gaps = np.subtract(best.scores, second.scores, where=best.counted, out=np.zeros(len(best.scores)))
        clear = bootstrap(gaps, best.counted, best.text.ids, best.model.codec.end)[0] > 0
    verdict = "a gap too large to be chance" if clear else "a gap that could be chance"
    return f"{names[0]} predicts best, with perplexity {ours} against {theirs} for {names[1]}, {verdict}."
