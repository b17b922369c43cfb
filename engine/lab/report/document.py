"""The report: runs its experiments, sets out its sections, and saves it with its plots beside it.

The three exercises and the recommendation have files of their own. The shorter sections are here.
"""

import glob
import os
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import listed, listed_in_full
from engine.base.messages import Message, _, sentences
from engine.base.progress import Progress, portion, silent
from engine.corpus.summary import Summary
from engine.lab.compare import compare
from engine.lab.conditions import Conditions
from engine.lab.decoding import decoding, describe_beam_length, row_of
from engine.lab.memory import memory
from engine.lab.report import exercises, markdown, recommendation
from engine.lab.report.parts import Commands, Figure, Heading, Paragraph, Part, Report, findings
from engine.lab.result import Result
from engine.lab.sparsity import sparsity
from engine.lab.strategies import BEAM, GREEDY, HELD_OUT, StrategyRow
from engine.library.saved import SavedModel
from engine.plots.saving import picture_of
from engine.plugins import registry
from engine.runs import provenance
from engine.store.files import write_new

_STAGES = 5  # comparing, decoding with two models, the failures, and drawing
_MOST_NOTES = 10  # on how a corpus was read


def write_report(
    path: Path,
    models: Sequence[SavedModel],
    conditions: Conditions,
    progress: Progress = silent,
    *,
    overwrite: bool = False,
) -> Report:
    """Nothing is written until all has been drawn, so a report that is cancelled leaves no file."""
    parts = _parts(models, conditions.among(models), progress)
    drawing = portion(progress, _STAGES - 1, _STAGES)
    paragraphs, pictures = [], dict[Path, bytes]()
    for index, part in enumerate(parts):
        if isinstance(part, Figure):
            drawing(index / len(parts), _("drawing the plots"))
            picture = picture_of([part.plot], "png")
            file = path.with_name(f"{path.stem}-plot-{len(pictures) + 1}.png")
            pictures[file] = picture.content
            paragraphs += [markdown.image(part.plot.title, file.name), *map(markdown.text, picture.notes)]
        else:
            paragraphs.append(markdown.paragraph(part))
    write_new(path, "\n\n".join(paragraphs) + "\n", overwrite=overwrite)
    for file, content in pictures.items():
        write_new(file, content, overwrite=overwrite)
    return Report(path, parts)


def files_in_the_way(path: Path) -> list[Path]:
    """The files that a report of this name may replace."""
    plots = sorted(path.parent.glob(f"{glob.escape(path.stem)}-plot-[0-9]*.png"))
    return [path, *plots] if os.path.lexists(path) else plots


def _parts(models: Sequence[SavedModel], conditions: Conditions, progress: Progress) -> list[Part]:
    comparison = compare(models, conditions, portion(progress, 0, _STAGES))
    testable = {model.name for model in models if model.corpus or conditions.given}
    best, quick = recommendation.choose_models(comparison.rows, testable)

    by_name = {model.name: model for model in models}
    decodings = {
        name: decoding(by_name[name], conditions, portion(progress, stage, _STAGES))
        for stage, name in enumerate(dict.fromkeys([best.model, quick.model]), 1)
    }
    return [
        Heading(1, _("Text generation report")),
        Heading(2, _("Corpus")),
        *_corpora(models),
        Heading(2, _("1. Ten sentences from a bigram")),
        *exercises.bigram_sentences(models, conditions.settings.seed),
        Heading(2, _("2. The LSTM against the n-gram")),
        *exercises.lstm_against_ngram(models, comparison, conditions.looks),
        Heading(2, _("3. Beam search against greedy and nucleus sampling")),
        *exercises.decoding_strategies(decodings),
        Heading(2, _("Failures")),
        *_failures(models, decodings[best.model].rows, conditions, portion(progress, 3, _STAGES)),
        Heading(2, _("Reproduce")),
        *_reproduce(models, list(decodings), conditions),
        Heading(2, _("Recommendation")),
        *recommendation.recommend(comparison, best, quick, decodings),
    ]


# Corpus


def _corpora(models: Sequence[SavedModel]) -> list[Part]:
    summaries = [model.manifest.corpus for model in models if model.manifest.corpus]
    distinct = {summary.split_fingerprint: summary for summary in summaries}
    paragraphs = [_describe(summary) for summary in distinct.values()]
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


# Failures


def _failures(
    models: Sequence[SavedModel],
    strategies: Sequence[StrategyRow],
    conditions: Conditions,
    progress: Progress,
) -> list[Part]:
    """`strategies` are the decoding lab's rows for one of the models."""
    parts: list[Part] = [Heading(3, _("Repeating, and stopping short")), Paragraph(_degeneration(strategies))]
    trained_here = [model for model in models if model.corpus]
    if trained_here:
        to_count = max(trained_here, key=lambda model: model.has_held_out)
        parts.append(Heading(3, _("Sparsity")))
        parts += _if_possible(lambda: sparsity(to_count, conditions, portion(progress, 0, 2)))
    to_probe = trained_here or models  # a pretrained model would take minutes
    parts.append(Heading(3, _("Forgetting")))
    return parts + _if_possible(lambda: memory(to_probe, conditions, portion(progress, 1, 2)))


def _degeneration(rows: Sequence[StrategyRow]) -> Message:
    loops = _(
        "With {model}, {greedy:.0%} of greedy samples end in a loop and {beam:.0%} of beam search's, "
        "against {real:.0%} of the author's.",
        model=rows[0].model,
        greedy=row_of(rows, GREEDY).repetition,
        beam=row_of(rows, BEAM).repetition,
        real=row_of(rows, HELD_OUT).repetition,
    )
    return sentences(loops, describe_beam_length(rows))


def _if_possible(experiment: Callable[[], Result[Any]]) -> list[Part]:
    """An experiment that cannot be run on these models does not cost the user the rest of the report."""
    try:
        return findings(experiment())
    except UserError as error:
        return [Paragraph(sentences(_("This could not be measured."), error.problem.text))]


# Reproduce


def _reproduce(models: Sequence[SavedModel], decoded: list[str], conditions: Conditions) -> list[Part]:
    names = [model.name for model in models]
    options = conditions.given.flags("--text") if conditions.given else []
    options += conditions.settings.flags()
    commands = provenance.combine(model.manifest for model in models)
    commands.append(["compare", *names, *options])
    if conditions.given or all(model.has_held_out for model in models if model.name in decoded):
        commands.append(["lab", "decoding", *decoded, *options])
    commands.append(["report", *names, *options])

    if inexact := [model.name for model in models if not provenance.is_repeatable(model.manifest, model.run)]:
        about = _(
            "With an empty NEXTWORD_HOME, in an empty folder, these commands make the models again. "
            "The results of {models} may differ: the weights are the same only if the budget was in steps "
            "or epochs and was spent to its end, and this version split the text.",
            models=listed_in_full(inexact),
        )
    else:
        about = _("With an empty NEXTWORD_HOME, in an empty folder, these commands give the same results.")
    if unmade := [model.name for model in models if not model.manifest.commands]:
        first = _("First import {models}, which no command here makes.", models=listed(unmade, len(unmade)))
        about = sentences(about, first)
    plugins = [word for path in registry.files() for word in ("--plugin", str(path))]
    return [Paragraph(about), Commands([shlex.join(["nextword", *plugins, *words]) for words in commands])]
