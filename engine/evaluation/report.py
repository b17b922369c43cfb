"""One Markdown report: the corpus, the comparison, the decoding trade-off, and what to use."""

import shlex
from collections.abc import Sequence

from engine.corpus.summary import Summary
from engine.decoding.settings import Request, Sampler
from engine.evaluation import markdown
from engine.evaluation.compare import compare
from engine.evaluation.lab_decoding import HELD_OUT, closest, decoding, sound, steadiest, why_closest
from engine.evaluation.markdown import block, text
from engine.evaluation.result import Result, Row, sample_tag, show
from engine.evaluation.trial import Trial, has_held_out
from engine.models.loading import SavedModel
from engine.progress import Progress, portion, silent
from engine.store import recipes

DEFAULT_PATH = "outputs/prompt-generation-designer.md"
#: A prototype may have this many times the best model's figure.
_GOOD_ENOUGH = {"perplexity": 2, "bits_per_character": 1.15}


def report(models: Sequence[SavedModel], trial: Trial, progress: Progress = silent) -> str:
    comparison = compare(models, trial, portion(progress, 0, 3))
    best, quick = _choose(comparison.rows, {m.name for m in models if m.corpus or trial.given})
    chosen = [m for name in dict.fromkeys([best["name"], quick["name"]]) for m in models if m.name == name]
    trade_offs = {
        model.name: decoding(model, trial.among(models), portion(progress, 1 + index, 1 + len(chosen)))
        for index, model in enumerate(chosen)
    }
    corpora = {s.split_fingerprint: s for model in models if (s := model.manifest.corpus)}

    parts = ["# Text generation report", "## Corpus"]
    parts += map(_describe, corpora.values()) if corpora else ["The models were trained elsewhere."]
    parts += ["## Comparison", *_section(comparison), "## Decoding trade-off"]
    for name, result in trade_offs.items():
        parts += [f"### {text(name)}", *_section(result)]
    parts.append("## Samples")
    for row in comparison.rows:
        parts += [f"### {text(row['name'])}, with no filter", _samples(row)]
    rows = trade_offs[best["name"]].rows
    for row in {r["strategy"]: r for r in (rows[1], steadiest(rows), closest(rows), rows[0])}.values():
        whose = "The author" if row["strategy"] == HELD_OUT else f"{best['name']}, {row['strategy']}"
        parts += [f"### {text(whose)}", _samples(row)]
    parts += ["## Reproduce", *_reproduce(models, list(trade_offs), trial)]
    parts += ["## Recommendation", *_recommend(comparison, best, quick, trade_offs)]
    return "\n\n".join(parts) + "\n"


def _choose(rows: list[Row], testable: set[str]) -> tuple[Row, Row]:
    """The best model that the decoding lab can test, and the quickest that is nearly as good."""
    usable = [row for row in rows if row["name"] in testable] or rows
    best, measure = usable[0], usable[0]["ranked_by"]
    near = [
        row
        for row in usable
        if row["rank"]
        and row["seconds"] is not None
        and row[measure] <= _GOOD_ENOUGH[measure] * best[measure]
    ]
    return best, min(near, key=lambda row: row["seconds"], default=best)


def _describe(corpus: Summary) -> str:
    valid = f"validate ({corpus.valid_text})" if corpus.valid_source else "validate"
    return text(
        f"{corpus.name} ({corpus.encoding}) is read as {corpus.scheme}: {corpus.tokens:,} tokens in "
        f"{corpus.units:,} units, with a vocabulary of {corpus.vocabulary:,}. {corpus.train_tokens:,} "
        f"tokens train, {corpus.valid_tokens:,} {valid} and {corpus.test_tokens:,} test. "
        + " ".join(corpus.remarks[:10])
    ).rstrip()


def _section(result: Result) -> list[str]:
    return [text(result.conclusion), markdown.table(result), *map(text, result.notes)]


def _samples(row: Row) -> str:
    whole = []
    for sample in row["samples"]:
        name = sample_tag(sample)
        tag = f"[{name}]".ljust(9) if name else ""
        whole.append(tag + sample.get("prompt", "") + sample["text"])
    return block(sample.strip().replace("\n", "\n" + " " * 9) for sample in whole)


def _reproduce(models: Sequence[SavedModel], decoded: list[str], trial: Trial) -> list[str]:
    names = [model.name for model in models]
    options = [*(trial.given.flags("--text") if trial.given else []), *trial.effort.flags()]
    commands = recipes.combine(model.manifest for model in models)
    commands.append(["compare", *names, *options])
    if trial.given or all(has_held_out(model) for model in models if model.name in decoded):
        commands.append(["lab", "decoding", *decoded, *options])
    commands.append(["report", *names, *options])

    about = "With an empty NEXTWORD_HOME, in an empty folder, these commands give the same figures."
    if inexact := [model.name for model in models if not recipes.is_repeatable(model.manifest, model.run)]:
        about = (
            "With an empty NEXTWORD_HOME, in an empty folder, these commands make the models again. "
            f"The figures of {', '.join(inexact)} may differ: the weights are the same only if the budget "
            "was in steps or epochs and was spent to its end, and this version split the text."
        )
    return [text(about), block((shlex.join(["nextword", *words]) for words in commands), "sh")]


def _recommend(comparison: Result, best: Row, quick: Row, trade_offs: dict[str, Result]) -> list[str]:
    def advice(use: str, model: Row, row: Row, because: str) -> list[str]:
        settings = Request(beam=row["beam"]) if "beam" in row else Sampler(**row["sampler"])
        command = shlex.join(["nextword", "generate", model["name"], *settings.flags()])
        choice = f"use {model['name']} with {row['strategy']}. {because}"
        return [f"**For {use}**, {text(choice)}", block([command], "sh")]

    rows = trade_offs[best["name"]].rows
    lively, steady = closest(rows), steadiest(rows)
    among = " among the strategies that neither loop nor stop short"
    if not sound(rows):
        among = ", though every strategy loops or stops short"
    measure = best["ranked_by"] or "perplexity"
    standing = f"has {measure.replace('_', ' ')} {show(quick[measure], ',.2f')}"
    if quick is not best:
        standing += f", against {show(best[measure], ',.2f')} for {best['name']}"
    took = "" if quick["seconds"] is None else f"trains in {max(quick['seconds'], 0.1):,.1f} s and "
    scope = []
    if len(comparison.rows) > 1 and not best["rank"]:
        scope = [f"{best['name']} could not be ranked against the others, so this advice is for it alone."]
    elif best is not comparison.rows[0]:
        scope = [f"{comparison.rows[0]['name']} predicts best; this advice is for the models trained here."]
    return [
        *map(text, scope),
        *advice("a quick prototype", quick, closest(trade_offs[quick["name"]].rows), f"It {took}{standing}."),
        *advice(
            "creative text", best, lively,
            f"That is the closest to real text, {why_closest(rows)}.",
        ),
        *advice(
            "predictable text", best, steady,
            f"That is the likeliest text{among}: perplexity "
            f"{show(steady['perplexity'], ',.1f')}, with {steady['repetition']:.0%} of samples looping.",
        ),
    ]  # fmt: skip
