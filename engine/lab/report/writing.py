"""Runs a report's experiments, and saves it as Markdown with its plots beside it."""

import glob
import os
from collections.abc import Sequence
from pathlib import Path

from engine.base.progress import Progress, portion, silent
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding
from engine.lab.report import advice, exercises, markdown, sources
from engine.lab.report.failures import failures
from engine.lab.report.markdown import Part
from engine.library.saved import SavedModel
from engine.plots.plot import Plot
from engine.plots.saving import picture_of
from engine.store.files import write_new

_STAGES = 5  # comparing, decoding with two models, the failures, and drawing


def write_report(
    path: Path,
    models: Sequence[SavedModel],
    conditions: Conditions,
    progress: Progress = silent,
    *,
    overwrite: bool = False,
) -> None:
    """Nothing is written until all has been drawn, so a report that is cancelled leaves no file."""
    parts = _parts(models, conditions.among(models), progress)
    drawing = portion(progress, _STAGES - 1, _STAGES)
    paragraphs, pictures = [], dict[Path, bytes]()
    for index, part in enumerate(parts):
        if isinstance(part, Plot):
            drawing(index / len(parts), "drawing the plots")
            picture = picture_of([part], "png")
            file = path.with_name(f"{path.stem}-plot-{len(pictures) + 1}.png")
            pictures[file] = picture.content
            paragraphs += [markdown.image(part.title, file.name), *map(markdown.text, picture.remarks)]
        else:
            paragraphs.append(part)
    write_new(path, "\n\n".join(paragraphs) + "\n", overwrite=overwrite)
    for file, content in pictures.items():
        write_new(file, content, overwrite=overwrite)


def files_in_the_way(path: Path) -> list[Path]:
    """Those that a report of this name may replace."""
    plots = sorted(path.parent.glob(f"{glob.escape(path.stem)}-plot-[0-9]*.png"))
    return [path, *plots] if os.path.lexists(path) else plots


def _parts(models: Sequence[SavedModel], conditions: Conditions, progress: Progress) -> list[Part]:
    comparison = compare(models, conditions, portion(progress, 0, _STAGES))
    testable = {model.name for model in models if model.corpus or conditions.given}
    best, quick = advice.choose(comparison.rows, testable)

    by_name = {model.name: model for model in models}
    trade_offs = {
        name: decoding(by_name[name], conditions, portion(progress, stage, _STAGES))
        for stage, name in enumerate(dict.fromkeys([best.model, quick.model]), 1)
    }
    strategies = trade_offs[best.model].rows
    sections: dict[str, Sequence[Part]] = {
        "Corpus": sources.corpora(models),
        "1. Ten sentences from a bigram": exercises.bigram_sentences(models, conditions.settings.seed),
        "2. The LSTM against the n-gram": exercises.lstm_against_ngram(models, comparison, conditions.looks),
        "3. Beam search against greedy and nucleus sampling": exercises.ways_of_decoding(trade_offs),
        "Failures": failures(models, strategies, conditions, portion(progress, 3, _STAGES)),
        "Reproduce": sources.reproduce(models, list(trade_offs), conditions),
        "Recommendation": advice.recommend(comparison, best, quick, trade_offs),
    }
    parts: list[Part] = ["# Text generation report"]
    for heading, body in sections.items():
        parts += [f"## {heading}", *body]
    return parts
