"""The report: runs its experiments, sets out its sections, and saves it with its plots beside it.

The exercises, the recommendation and the student's code have files of their own. The rest is here.
"""

import glob
import itertools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import listed, listed_in_full
from engine.base.messages import Message, _, in_every_language, sentences
from engine.base.progress import Progress, portion, silent
from engine.corpus.summary import Summary
from engine.lab.compare import ModelRow, compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding
from engine.lab.memory import memory
from engine.lab.report import exercises, markdown, recommendation
from engine.lab.report.own_code import own_code, student_named_in_code
from engine.lab.report.parts import (
    Answer,
    Commands,
    Figure,
    Heading,
    Metrics,
    Paragraph,
    Part,
    Report,
    Student,
    figures,
    notes,
    plugin_files,
)
from engine.lab.report.writing import StudentsWriting, read_writing, with_checksum
from engine.lab.result import Result
from engine.lab.settings import ReportSettings
from engine.lab.sparsity import sparsity
from engine.lab.strategies import StrategyRow
from engine.library.saved import SavedModel
from engine.plots.plot import Plot
from engine.plots.saving import picture_of
from engine.runs import provenance
from engine.store.files import write_new

_STAGES = 6  # comparing, decoding with two models, checking, the appendix, and drawing
_MOST_NOTES, _MOST_CORPORA = 4, 3  # the notes are on how a corpus was read


def write_report(
    path: Path,
    settings: ReportSettings,
    models: Sequence[SavedModel],
    conditions: Conditions,
    progress: Progress = silent,
    *,
    overwrite: bool = False,
) -> Report:
    """Nothing is written until all has been drawn, so a report that is cancelled leaves no file."""
    parts = _parts(models, conditions.among(models), settings, progress)
    drawing = portion(progress, _STAGES - 1, _STAGES)
    plots = [part.plot for part in parts if isinstance(part, Figure)]
    pictures = {}
    for index, plot in enumerate(plots):
        drawing(index / len(plots), _("drawing the plots"))
        suffix, content = _picture(plot)
        pictures[path.with_name(f"{path.stem}-plot-{index + 1}.{suffix}")] = content

    # Read last, as the student may have saved an answer meanwhile.
    titles = [part.title for part in parts if isinstance(part, Heading) and part.level == 2]
    sections = [markdown.escaped(each) for title in titles for each in in_every_language(title)]
    earlier = read_writing(path, sections) if overwrite else StudentsWriting()
    at_risk = earlier.at_risk
    if earlier.has_own_code and not plugin_files():
        at_risk = _("The earlier report had your own code, and this one was written without --plugin.")
    cautions = [note.text for model in models for note in model.code_changes]
    if at_risk:
        cautions.insert(0, sentences(at_risk, _("It is kept as {file}.", file=_copy_of(path).name)))
    parts[1:1] = map(Paragraph, cautions)
    parts = _with_writing(parts, settings.student, earlier)
    paragraphs, drawn = [], iter(pictures)
    for part in parts:
        if isinstance(part, Figure):
            paragraphs.append(markdown.image(part.plot.title, next(drawn).name))
        else:
            paragraphs.append(markdown.paragraph(part))
    write_new(path, with_checksum("\n\n".join(paragraphs) + "\n", sections), overwrite=overwrite)
    for file, content in pictures.items():
        write_new(file, content, overwrite=overwrite)
    return Report(path, parts, cautions)


def _picture(plot: Plot) -> tuple[str, bytes]:
    """A PNG, unless no font here has its characters, as on many servers. The reader's fonts draw an SVG."""
    png = picture_of([plot], "png")
    return ("svg", picture_of([plot], "svg").content) if png.notes else ("png", png.content)


def _with_writing(parts: list[Part], student: str | None, earlier: StudentsWriting) -> list[Part]:
    title, *body = (
        replace(part, text=earlier.answers.get(part.exercise, "")) if isinstance(part, Answer) else part
        for part in parts
    )
    name = " ".join((student or earlier.name or student_named_in_code()).split())
    return [title, Student(name), *body]


def _copy_of(path: Path) -> Path:
    names = (path.with_name(f"{path.stem}-earlier-{number}{path.suffix}") for number in itertools.count(1))
    copy = next(name for name in names if not os.path.lexists(name))
    write_new(copy, path.read_bytes())
    return copy


def files_in_the_way(path: Path) -> list[Path]:
    """The files that a report of this name may replace."""
    named_as_plots = path.parent.glob(f"{glob.escape(path.stem)}-plot-[0-9]*")
    plots = sorted(file for file in named_as_plots if file.suffix in (".png", ".svg"))
    return [path, *plots] if os.path.lexists(path) else plots


def _parts(
    models: Sequence[SavedModel], conditions: Conditions, settings: ReportSettings, progress: Progress
) -> list[Part]:
    comparison = compare(models, conditions, portion(progress, 0, _STAGES))
    testable = {model.name for model in models if model.corpus or conditions.given}
    best, quick = recommendation.choose_models(comparison.rows, testable)

    by_name = {model.name: model for model in models}
    decodings = {
        name: decoding(by_name[name], conditions, portion(progress, stage, _STAGES))
        for stage, name in enumerate(dict.fromkeys([best.model, quick.model]), 1)
    }
    checked = own_code(models, portion(progress, 3, _STAGES))
    parts = [
        Heading(1, _("Text generation report")),
        Heading(2, _("Recommendation")),
        *recommendation.recommend(comparison, best, quick, decodings),
        Heading(2, _("Corpus")),
        *_corpora(models),
        *([Heading(2, _("Your own code")), *checked] if checked else []),
        Heading(2, _("1. Ten sentences from a bigram")),
        *exercises.bigram_sentences(models, conditions.settings.seed),
        *exercises.question(1),
        Heading(2, _("2. The LSTM against the n-gram")),
        *exercises.lstm_against_ngram(models, comparison, conditions.looks),
        *exercises.question(2),
        Heading(2, _("3. Beam search against greedy and nucleus sampling")),
        *exercises.decoding_strategies(decodings[best.model]),
        *exercises.question(3),
        Heading(2, _("Reproduce")),
        *_reproduce(models, list(decodings), conditions, settings),
    ]
    if settings.appendix:
        parts += _appendix(models, comparison, decodings, conditions, portion(progress, 4, _STAGES))
    return parts


# Corpus


def _corpora(models: Sequence[SavedModel]) -> list[Part]:
    summaries = [model.manifest.corpus for model in models if model.manifest.corpus]
    distinct = {summary.split_fingerprint: summary for summary in summaries}
    paragraphs = [_describe(summary) for summary in list(distinct.values())[:_MOST_CORPORA]]
    return [Paragraph(each) for each in paragraphs or [_("The models were trained elsewhere.")]]


def _describe(corpus: Summary) -> Message:
    return sentences(
        _(
            "{corpus} ({format}) is read as {scheme}.",
            corpus=corpus.name,
            format=corpus.saved_as,
            scheme=corpus.scheme.label,
        ),
        _(
            "It has {tokens:,} tokens in {sequences}, with a vocabulary of {vocabulary:,}.",
            tokens=corpus.tokens,
            sequences=corpus.scheme.segmentation.counted_sequences(corpus.units),
            vocabulary=corpus.vocabulary,
        ),
        _(
            "The training set has {train:,} tokens, the validation set {valid:,} and the test set {test:,}.",
            train=corpus.train_tokens,
            valid=corpus.valid_tokens,
            test=corpus.test_tokens,
        ),
        _("The validation set is {text}.", text=corpus.valid_text) if corpus.valid_source else None,
        *(note.with_flags() for note in corpus.remarks[:_MOST_NOTES]),
    )


# Appendix


def _appendix(
    models: Sequence[SavedModel],
    comparison: Result[ModelRow],
    decodings: Mapping[str, Result[StrategyRow]],
    conditions: Conditions,
    progress: Progress,
) -> list[Part]:
    """The exercises have the plots of the comparison, and of the best model's decoding."""
    parts: list[Part] = [Heading(2, _("Appendix"))]
    results: list[Result[Any]] = [comparison, *decodings.values()]
    for result in results:
        parts += [
            Heading(3, result.title),
            Paragraph(result.conclusion),
            Metrics(result),
            *notes(result.notes),
        ]
    trained_here = [model for model in models if model.corpus]
    if trained_here:
        to_count = max(trained_here, key=lambda model: model.has_held_out)
        parts.append(Heading(3, _("Sparsity")))
        parts += _if_possible(lambda: sparsity(to_count, conditions, portion(progress, 0, 2)))
    to_probe = trained_here or models  # a pretrained model would take minutes
    parts.append(Heading(3, _("Forgetting")))
    return parts + _if_possible(lambda: memory(to_probe, conditions, portion(progress, 1, 2)))


def _if_possible(experiment: Callable[[], Result[Any]]) -> list[Part]:
    """An experiment that cannot be run on these models does not cost the user the rest of the report."""
    try:
        result = experiment()
    except UserError as error:
        return [Paragraph(sentences(_("This could not be measured."), error.problem.text))]
    return [Paragraph(result.conclusion), Metrics(result), *figures(result), *notes(result.notes)]


# Reproduce


def _reproduce(
    models: Sequence[SavedModel], decoded: list[str], conditions: Conditions, settings: ReportSettings
) -> list[Part]:
    names = [model.name for model in models]
    options = conditions.given.flags("--text") if conditions.given else []
    options += conditions.settings.flags()
    commands = provenance.combine(model.manifest for model in models)
    commands.append(["compare", *names, *options])
    if conditions.given or all(model.has_held_out for model in models if model.name in decoded):
        commands.append(["lab", "decoding", *decoded, *options])
    commands.append(["report", *names, *options, *replace(settings, student=None).flags()])

    if inexact := [model.name for model in models if not provenance.is_repeatable(model.manifest, model.run)]:
        about = _(
            "With an empty NEXTWORD_HOME, in an empty folder, these commands make the models again. "
            "The results of {models} may differ: the weights are the same only if the budget was in steps "
            "or epochs and was spent to its end, and this version split the text.",
            models=listed_in_full(inexact),
        )
    else:
        about = _("With an empty NEXTWORD_HOME, in an empty folder, these commands give the same results.")
    if beside := [str(file) for file in plugin_files() if not file.is_absolute()]:
        about = sentences(about, _("Put {files} in that folder first.", files=listed_in_full(beside)))
    if unmade := [model.name for model in models if not model.manifest.commands]:
        first = _("First import {models}, which no command here makes.", models=listed(unmade, len(unmade)))
        about = sentences(about, first)
    return [Paragraph(about), Commands.of(commands)]
