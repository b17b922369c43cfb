"""Where a report's figures come from: the corpus, and the commands that make them again."""

import shlex
from collections.abc import Sequence

from engine.corpus.summary import Summary
from engine.lab.conditions import Conditions
from engine.lab.report.markdown import block, text
from engine.library.saved import SavedModel
from engine.plugins import registry
from engine.runs import recipes

_MOST_REMARKS = 10


def corpora(models: Sequence[SavedModel]) -> list[str]:
    summaries = [model.manifest.corpus for model in models if model.manifest.corpus]
    distinct = {summary.split_fingerprint: summary for summary in summaries}
    return [_describe(summary) for summary in distinct.values()] or ["The models were trained elsewhere."]


def _describe(corpus: Summary) -> str:
    validate = f"validate ({corpus.valid_text})" if corpus.valid_source else "validate"
    which = "" if corpus.scheme.unit == "none" else f" ({corpus.scheme.unit}s)"
    counts = (
        f"{corpus.name} ({corpus.saved_as}) is read as {corpus.scheme}: {corpus.tokens:,} tokens in "
        f"{corpus.units:,} units{which}, with a vocabulary of {corpus.vocabulary:,}. {corpus.train_tokens:,} "
        f"tokens train, {corpus.valid_tokens:,} {validate} and {corpus.test_tokens:,} test."
    )
    return text(" ".join([counts, *map(str, corpus.remarks[:_MOST_REMARKS])]))


def reproduce(models: Sequence[SavedModel], decoded: list[str], conditions: Conditions) -> list[str]:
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
    if unmade := [model.name for model in models if not model.manifest.commands]:
        about += f" First import {', '.join(unmade)}, which no command here makes."
    plugins = [word for path in registry.files() for word in ("--plugin", str(path))]
    return [text(about), block((shlex.join(["nextword", *plugins, *words]) for words in commands), "sh")]
