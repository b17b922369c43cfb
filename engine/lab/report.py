"""One Markdown report: the corpus, the comparison, the decoding trade-off, and what to use."""

import shlex
from collections.abc import Sequence
from typing import Any

from engine.corpus.summary import Summary
from engine.figures import show
from engine.lab import markdown
from engine.lab.compare import ModelRow, compare
from engine.lab.conditions import Conditions
from engine.lab.continuing import StrategyRow
from engine.lab.decoding import closeness, closest, decoding, row_of, sound, steadiest
from engine.lab.markdown import block, text
from engine.lab.result import Result, Row
from engine.lab.strategy import GREEDY, HELD_OUT
from engine.library.saved import SavedModel
from engine.plugins import registry
from engine.progress import Progress, portion, silent
from engine.runs import recipes

#: A prototype may have this many times the best model's figure.
_GOOD_ENOUGH = {"perplexity": 2, "bits_per_character": 1.15}
_MOST_REMARKS = 10
_TAG_WIDTH = len("[copied] ")

#: The decoding lab's result for each model that is recommended, by its name.
_TradeOffs = dict[str, Result[StrategyRow]]


def report(models: Sequence[SavedModel], conditions: Conditions, progress: Progress = silent) -> str:
    comparison = compare(models, conditions, portion(progress, 0, 3))
    testable = {model.name for model in models if model.corpus or conditions.given}
    best, quick = _choose(comparison.rows, testable)

    by_name = {model.name: model for model in models}
    chosen = dict.fromkeys([best.model, quick.model])
    trade_offs = {
        name: decoding(by_name[name], conditions.among(models), portion(progress, index, 1 + len(chosen)))
        for index, name in enumerate(chosen, 1)
    }
    sections = {
        "Corpus": _corpora(models),
        "Comparison": _findings(comparison),
        "Decoding trade-off": _trade_offs(trade_offs),
        "Samples": _all_samples(comparison.rows, trade_offs[best.model].rows),
        "Reproduce": _reproduce(models, list(trade_offs), conditions),
        "Recommendation": _recommend(comparison.rows, best, quick, trade_offs),
    }
    paragraphs = ["# Text generation report"]
    for heading, body in sections.items():
        paragraphs += [f"## {heading}", *body]
    return "\n\n".join(paragraphs) + "\n"


def _choose(rows: Sequence[ModelRow], testable: set[str]) -> tuple[ModelRow, ModelRow]:
    """The best model that the decoding lab can test, and the quickest that is nearly as good."""
    usable = [row for row in rows if row.model in testable] or rows
    best = usable[0]
    if best.ranked_by is None or best.figure is None:
        return best, best
    good_enough = _GOOD_ENOUGH[best.ranked_by] * best.figure
    timed = [row for row in usable if row.rank and row.seconds is not None]
    nearly_as_good = [row for row in timed if (row.figure or 0) <= good_enough]
    return best, min(nearly_as_good, key=lambda row: row.seconds or 0, default=best)


def _corpora(models: Sequence[SavedModel]) -> list[str]:
    summaries = [model.manifest.corpus for model in models if model.manifest.corpus]
    distinct = {summary.split_fingerprint: summary for summary in summaries}
    return [_describe(summary) for summary in distinct.values()] or ["The models were trained elsewhere."]


def _describe(corpus: Summary) -> str:
    validate = f"validate ({corpus.valid_text})" if corpus.valid_source else "validate"
    counts = (
        f"{corpus.name} ({corpus.saved_as}) is read as {corpus.scheme}: {corpus.tokens:,} tokens in "
        f"{corpus.units:,} units, with a vocabulary of {corpus.vocabulary:,}. {corpus.train_tokens:,} "
        f"tokens train, {corpus.valid_tokens:,} {validate} and {corpus.test_tokens:,} test."
    )
    return text(" ".join([counts, *map(str, corpus.remarks[:_MOST_REMARKS])]))


def _findings(result: Result[Any]) -> list[str]:
    return [text(result.conclusion), markdown.table(result), *map(text, result.remarks)]


def _trade_offs(trade_offs: _TradeOffs) -> list[str]:
    paragraphs = []
    for name, result in trade_offs.items():
        paragraphs += [f"### {text(name)}", *_findings(result)]
    return paragraphs


def _all_samples(models: Sequence[ModelRow], strategies: Sequence[StrategyRow]) -> list[str]:
    paragraphs = []
    for model in models:
        paragraphs += [f"### {text(model.model)}, with no filter", _samples(model)]
    shown = [GREEDY, steadiest(strategies).strategy, closest(strategies).strategy, HELD_OUT]
    for strategy in dict.fromkeys(shown):
        row = row_of(strategies, strategy)
        whose = "The author" if strategy == HELD_OUT else f"{row.model}, {strategy}"
        paragraphs += [f"### {text(whose)}", _samples(row)]
    return paragraphs


def _samples(row: Row) -> str:
    entries = []
    for example in row.samples or ():
        tag = f"[{example.origin.value}]".ljust(_TAG_WIDTH) if example.origin else ""
        entry = f"{tag}{example.prompt or ''}{example.text}".strip()
        entries.append(entry.replace("\n", "\n" + " " * _TAG_WIDTH))
    return block(entries)


def _reproduce(models: Sequence[SavedModel], decoded: list[str], conditions: Conditions) -> list[str]:
    names = [model.name for model in models]
    options = conditions.given.flags("--text") if conditions.given else []
    options += conditions.settings.flags()
    commands = recipes.combine(model.manifest for model in models)
    commands.append(["compare", *names, *options])
    if conditions.given or all(model.has_held_out for model in models if model.name in decoded):
        commands.append(["lab", "decoding", *decoded, *options])
    commands.append(["report", *names, *options])

    inexact = [model.name for model in models if not recipes.is_repeatable(model.manifest, model.run)]
    if inexact:
        about = (
            "With an empty NEXTWORD_HOME, in an empty folder, these commands make the models again. "
            f"The figures of {', '.join(inexact)} may differ: the weights are the same only if the budget "
            "was in steps or epochs and was spent to its end, and this version split the text."
        )
    else:
        about = "With an empty NEXTWORD_HOME, in an empty folder, these commands give the same figures."
    plugins = [word for path in registry.files() for word in ("--plugin", str(path))]
    return [text(about), block((shlex.join(["nextword", *plugins, *words]) for words in commands), "sh")]


def _recommend(
    models: Sequence[ModelRow], best: ModelRow, quick: ModelRow, trade_offs: _TradeOffs
) -> list[str]:
    paragraphs = []
    if len(models) > 1 and not best.rank:
        paragraphs.append(
            text(f"{best.model} could not be ranked against the others, so this advice is for it alone.")
        )
    elif best is not models[0]:
        paragraphs.append(
            text(f"{models[0].model} predicts best; this advice is for the models trained here.")
        )

    paragraphs += _advice("a quick prototype", closest(trade_offs[quick.model].rows), _why_quick(quick, best))
    strategies = trade_offs[best.model].rows
    why_closest = f"That is the closest to real text, {closeness(strategies)}."
    paragraphs += _advice("creative text", closest(strategies), why_closest)
    paragraphs += _advice("predictable text", steadiest(strategies), _why_steadiest(strategies))
    return paragraphs


def _advice(use: str, row: StrategyRow, because: str) -> list[str]:
    choice = f"use {row.model} with {row.strategy}. {because}"
    command = shlex.join(["nextword", "generate", row.model, *row.strategy.flags()])
    return [f"**For {use}**, {text(choice)}", block([command], "sh")]


def _why_quick(quick: ModelRow, best: ModelRow) -> str:
    measure = "bits per character" if best.ranked_by == "bits_per_character" else "perplexity"
    standing = f"has {measure} {show(quick.figure, ',.2f')}"
    if quick is not best:
        standing += f", against {show(best.figure, ',.2f')} for {best.model}"
    if quick.seconds is None:
        return f"It {standing}."
    return f"It trains in {max(quick.seconds, 0.1):,.1f} s and {standing}."


def _why_steadiest(strategies: Sequence[StrategyRow]) -> str:
    if sound(strategies):
        among = " among the strategies that neither loop nor stop short"
    else:
        among = ", though every strategy loops or stops short"
    row = steadiest(strategies)
    figures = f"perplexity {show(row.perplexity, ',.1f')}, with {row.repetition:.0%} of samples looping"
    return f"That is the likeliest text{among}: {figures}."
