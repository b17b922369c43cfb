"""The memory lab: how much context a model uses, and how far back its gradient reaches.

Each model predicts the same target tokens from 1, 2, 5, … tokens of context. Its loss stops falling where its
memory ends. A network's gradient is measured at the same distances, which shows it vanishing.
"""

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, exp_or_infinity
from engine.base.errors import UserError
from engine.base.formatting import SIGNIFICANT, listed_in_full
from engine.base.hints import Fix, Hint
from engine.base.messages import N_, Message, _, ngettext, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.book.perplexity import cross_entropy
from engine.corpus.codec import Encoded
from engine.evaluation.intervals import Interval, Losses, middle_95, resampled_means
from engine.kinds import is_recurrent
from engine.lab.conditions import Conditions
from engine.lab.result import Column, Result, Row
from engine.lab.settings import LabSettings
from engine.library.saved import SavedModel
from engine.models.inside import Attending, FixedWindow
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel
from engine.plots.plot import Plot, Point, Series

_CONTEXTS = (1, 2, 5, 10, 20, 50, 100, 200)
_TARGETS_PER_SAMPLE, _BATCH_SIZE = 12, 128
# A model that reads every window afresh takes time and memory, so it gets fewer, in smaller batches.
_REREADING_TARGETS_PER_SAMPLE, _REREADING_BATCH_SIZE = 3, 8
_VANISHED = 0.01  # a gradient has vanished once it is this share of the nearest token's
_ENOUGH = 0.01  # nats: a loss this near the longest context's is within 1% of its perplexity


@dataclass(frozen=True, kw_only=True)
class ContextRow(Row):
    context: int
    loss: float
    gradient: float | None


class GradientReach(NamedTuple):
    """This far back, the gradient has faded under this share of the nearest token's, or still has it."""

    tokens_back: int
    share: float
    has_faded: bool


class ContextNeeded(NamedTuple):
    model: str
    #: The shortest context that is surely enough, or else the longest tried. None if the loss is infinite.
    tokens: int | None
    #: The longest context that is surely not enough, or 0.
    too_few: int
    is_most_tried: bool
    gradient: GradientReach | None


@dataclass(frozen=True, kw_only=True)
class MemoryConclusion(Note):
    """With the numbers behind it, which the lesson quotes."""

    findings: tuple[ContextNeeded, ...]


def memory(
    models: Sequence[SavedModel], conditions: Conditions, progress: Progress = silent
) -> Result[ContextRow]:
    conditions = conditions.among(models)
    rows: list[ContextRow] = []
    warnings: list[Note] = []
    findings = []
    models_by_text: dict[Message, list[str]] = {}
    # Losses compare only between models that predict the same tokens of one text, from one vocabulary.
    comparable: dict[tuple[str, bytes], list[str]] = {}
    for index, model in enumerate(models):
        unseen = conditions.unseen_by(model)
        own_progress = portion(progress, index, len(models), Message(model.name))
        own_rows, log_probs = _measure(model, unseen.text, conditions.settings, own_progress)
        rows += own_rows
        warnings += unseen.warnings
        findings.append(context_needed(own_rows, log_probs))
        models_by_text.setdefault(unseen.name, []).append(model.name)
        tokens_predicted = unseen.text.ids.astype(int).tobytes()
        comparable.setdefault((model.codec.fingerprint, tokens_predicted), []).append(model.name)

    groups = list(comparable.values())
    if len(groups) > 1:
        apart = _("These models predict different tokens: compare only how their perplexities fall.")
        warnings.append(Note(apart))
    networks = list(dict.fromkeys(row.model for row in rows if row.gradient is not None))
    lines, limits = _gathered(rows), {model.name: context_limit(model.language_model) for model in models}
    plots = [_context_plot(lines, group, limits, conditions.looks) for group in groups]
    if networks:
        windowed = [each.name for each in models if isinstance(each.language_model, FixedWindow | Attending)]
        plots.append(_gradient_plot(lines, networks, windowed, conditions.looks))
    method = _("Every model reads each window with nothing before it, not even the start of a sequence.")
    return Result(
        title=_("Memory"),
        columns=_columns(groups, networks, conditions.looks),
        rows=rows,
        gathered_rows=lines,
        plots=plots,
        headline=_headline(findings, limits),
        conclusion=_conclusion(models, findings),
        tested_on=_name_texts(models_by_text),
        details=[Note(method)],
        warnings=list(dict.fromkeys(warnings)),
        opening_row=_CONTEXTS.index(max(found.too_few for found in findings) or 1),
    )


# Measuring


def _measure(
    model: SavedModel, text: Encoded, settings: LabSettings, progress: Progress
) -> tuple[list[ContextRow], dict[int, Floats]]:
    """The rows and, for each context, the log-probability of each target, in the order of the text."""
    language_model = model.language_model
    contexts = [context for context in _CONTEXTS if context <= len(text.ids) // 2]
    longest = max(contexts, default=len(text.ids))
    targets = longest + np.flatnonzero(text.known[longest:])
    if len(targets) == 0:
        raise UserError(
            _("There is too little text that {model} knows.", model=model.name), Hint(Fix.GIVE_TEXT)
        )

    per_sample, batch_size = _TARGETS_PER_SAMPLE, _BATCH_SIZE
    if language_model.rereads_context:
        per_sample, batch_size = _REREADING_TARGETS_PER_SAMPLE, _REREADING_BATCH_SIZE
    targets = np.random.default_rng(settings.seed).permutation(targets)[: settings.samples * per_sample]
    windows = text.ids[targets[:, None] + np.arange(-longest, 1)]  # each ends in its target
    norms = language_model.gradient_norms(windows[:_BATCH_SIZE])
    batches = np.array_split(windows, math.ceil(len(windows) / batch_size))

    rows, by_context, tokens_read = [], {}, 0
    for context in contexts:
        log_probs = []
        for batch in batches:
            progress(tokens_read / (sum(contexts) * len(batches)), Message())
            log_probs.append(language_model.score_last(batch[:, -context - 1 :]))
            tokens_read += context
        by_context[context] = np.concatenate(log_probs)[np.argsort(targets)]
        loss = cross_entropy(by_context[context])
        gradient = None if norms is None else float(norms[context - 1])
        rows.append(ContextRow(model=model.name, context=context, loss=loss, gradient=gradient))
    return rows, by_context


def context_limit(model: LanguageModel) -> int | None:
    """How many tokens it can see, if it is built to see no more."""
    if isinstance(model, Ngram):
        return model.order - 1
    return model.window if isinstance(model, FixedWindow) else None


# Concluding


def context_needed(rows: list[ContextRow], log_probs: Mapping[int, Floats]) -> ContextNeeded:
    """One model's losses are of a few hundred tokens, so this gives the bounds that their intervals allow."""
    model, gradient = rows[0].model, _gradient_reach(rows)
    *shorter, longest = log_probs
    if rows[-1].loss == math.inf:
        return ContextNeeded(model, tokens=None, too_few=0, is_most_tried=False, gradient=gradient)
    costs = {context: _cost_of_cutting(log_probs[context], log_probs[longest]) for context in shorter}
    enough = next((context for context, (low, high) in costs.items() if high <= _ENOUGH), longest)
    too_few = max((each for each, (low, high) in costs.items() if low > _ENOUGH and each < enough), default=0)
    return ContextNeeded(model, enough, too_few, enough == longest > 1, gradient)


def _cost_of_cutting(with_less: Floats, with_most: Floats) -> Interval:
    """A 95% interval for how much the mean loss rises with the shorter context."""
    if not np.isfinite(with_less).all():
        return math.inf, math.inf
    targets = len(with_less)
    means = resampled_means(Losses(with_most - with_less, np.ones(targets, int), np.arange(targets)))
    return (-math.inf, math.inf) if means is None else middle_95(means)


def _gradient_reach(rows: list[ContextRow]) -> GradientReach | None:
    nearest = rows[0].gradient
    if not nearest:
        return None
    shares = {row.context: (row.gradient or 0) / nearest for row in rows}
    for context, share in shares.items():
        if share < _VANISHED:
            return GradientReach(context, _VANISHED, has_faded=True)
    furthest = rows[-1].context
    return GradientReach(furthest, shares[furthest], has_faded=False)


def _headline(findings: list[ContextNeeded], limits: Mapping[str, int | None]) -> Message:
    """A model that can see only so far, and the one that surely uses the most context, if that is more."""
    furthest = max(findings, key=lambda found: found.too_few)
    limited = [(limit, found.model) for found in findings if found.tokens and (limit := limits[found.model])]
    limit, model = min(limited, default=(0, ""))
    sees = ngettext(
        "{model} sees only the last {count} token, so its line goes flat there.",
        "{model} sees only the last {count} tokens, so its line goes flat there.",
        limit,
        model=model,
    )
    gains = ngettext(
        "{model} still gains from more than {count} token back.",
        "{model} still gains from more than {count} tokens back.",
        furthest.too_few,
        model=furthest.model,
    )
    goes_further = furthest.too_few >= max(limit, 1)
    return sentences(sees if limit else None, gains if goes_further else None) or _describe_context(furthest)


def _gradient_headline(curves: Sequence[Series], windowed: Collection[str]) -> Message:
    """A gradient that stops at the edge of a window has not faded, so those networks are not ranked."""

    def what_is_left(curve: Series) -> tuple[int, float]:
        """How far back the gradient is above 0, and its share of the nearest token's there."""
        norms = [norm for _distance, norm in curve.points if norm > 0]
        if not norms:
            return 0, 0.0
        return len(norms), norms[-1] / norms[0]

    why = _("A network learns nothing from a token whose gradient has vanished.")
    ranked = sorted((curve for curve in curves if curve.name not in windowed), key=what_is_left)
    if len(ranked) < 2:
        return why
    faded, kept = ranked[0].name, ranked[-1].name
    return sentences(why, _("It fades most in {one}, and least in {other}.", one=faded, other=kept))


def _conclusion(models: Sequence[SavedModel], findings: list[ContextNeeded]) -> MemoryConclusion:
    parts = [_("A context is enough if it brings a model within 1% of its perplexity with the longest.")]
    for model, found in zip(models, findings, strict=True):
        parts.append(_describe_context(found))
        if found.gradient:
            parts.append(sentences(_describe_training(model), _describe_gradient(found.gradient)))
    return MemoryConclusion(sentences(*parts), findings=tuple(findings))


def _describe_context(found: ContextNeeded) -> Message:
    if found.tokens is None:
        return _("{model} has an infinite loss, so it needs smoothing first.", model=found.model)
    if found.is_most_tried:
        at_most = ngettext(
            "{model} may need the {count} token that was tried.",
            "{model} may need all the {count} tokens that were tried.",
            found.tokens,
            model=found.model,
        )
    else:
        at_most = ngettext(
            "{model} needs no more than {count} token.",
            "{model} needs no more than {count} tokens.",
            found.tokens,
            model=found.model,
        )
    at_least = _("It surely needs more than {tokens}.", tokens=found.too_few) if found.too_few else None
    return sentences(at_most, at_least)


def _describe_training(model: SavedModel) -> Message | None:
    length = model.run.sizes.get("window")
    if not length:
        return None
    if is_recurrent(model.manifest.kind):
        return _("It was trained with a BPTT length of {length}.", length=length)
    return _("It was trained with a context length of {length}.", length=length)


def _describe_gradient(reach: GradientReach) -> Message:
    if reach.has_faded:
        return ngettext(
            "Its gradient is under {share:.0%} of the nearest token's by {count} token back.",
            "Its gradient is under {share:.0%} of the nearest token's by {count} tokens back.",
            reach.tokens_back,
            share=reach.share,
        )
    return ngettext(
        "Its gradient is still {share:.0%} of the nearest token's at {count} token back.",
        "Its gradient is still {share:.0%} of the nearest token's at {count} tokens back.",
        reach.tokens_back,
        share=reach.share,
    )


# Showing


@dataclass(frozen=True, kw_only=True)
class _TableLine(Row):
    """Every model's row for one context."""

    context: int
    rows: Mapping[str, ContextRow]


class _Metric(NamedTuple):
    #: These two are templates.
    name: str
    help: str
    read: Callable[[ContextRow], float | None]
    format: str


_PERPLEXITY = _Metric(
    N_("perplexity"),
    N_("Perplexity on a small sample. It stops falling where the model's memory ends."),
    lambda row: exp_or_infinity(row.loss),
    ",.1f",
)
_GRADIENT = _Metric(
    N_("gradient"),
    N_("How strongly the loss responds to a token this far back: what training can learn from."),
    lambda row: row.gradient,
    SIGNIFICANT,
)


def _gathered(rows: list[ContextRow]) -> list[_TableLine]:
    lines = []
    for context in sorted({row.context for row in rows}):
        by_model = {row.model: row for row in rows if row.context == context}
        lines.append(_TableLine(model="", context=context, rows=by_model))
    return lines


def _columns(
    groups: list[list[str]], networks: list[str], looks: Mapping[str, int]
) -> list[Column[_TableLine]]:
    def column(metric: _Metric, model: str, heading: str) -> Column[_TableLine]:
        def read(line: _TableLine) -> float | None:
            return metric.read(line.rows[model]) if model in line.rows else None

        return Column(model, read, metric.format, _(metric.help), group=heading, look=looks.get(model))

    meaning = _("How many earlier tokens the model was allowed to read.")
    columns = [Column[_TableLine](_("context"), lambda line: line.context, "d", meaning, is_label=True)]
    for number, group in enumerate(groups, 1):
        heading = _("perplexity {number}", number=number) if len(groups) > 1 else _(_PERPLEXITY.name)
        columns += [column(_PERPLEXITY, model, heading) for model in group]
    return columns + [column(_GRADIENT, model, _(_GRADIENT.name)) for model in networks]


def _curve(lines: list[_TableLine], metric: _Metric, model: str) -> list[Point]:
    return [(line.context, metric.read(line.rows[model]) or 0) for line in lines if model in line.rows]


def _row_points(lines: list[_TableLine], series: Sequence[Series]) -> dict[int, Sequence[Point]]:
    points = [point for each in series for point in each.points]
    return {index: [(x, y) for x, y in points if x == line.context] for index, line in enumerate(lines)}


def _context_plot(
    lines: list[_TableLine], models: list[str], limits: Mapping[str, int | None], looks: Mapping[str, int]
) -> Plot:
    series = []
    for model in models:
        points, limit = _curve(lines, _PERPLEXITY, model), limits[model]
        furthest, lowest = points[-1]
        if limit and limit < furthest:  # it predicts from its limit just as it does from any longer context
            points = sorted({*points, (limit, lowest)})
        series.append(Series(model, points, look=looks.get(model)))
    title, x_label = _("What more context gains"), _("tokens of context")
    return Plot(
        title, x_label, _(_PERPLEXITY.name), series, log_x=True, row_points=_row_points(lines, series)
    )


def _gradient_plot(
    lines: list[_TableLine], networks: list[str], windowed: Collection[str], looks: Mapping[str, int]
) -> Plot:
    series = [Series(model, _curve(lines, _GRADIENT, model), look=looks.get(model)) for model in networks]
    plot = Plot(
        _("How the gradient fades"), _("tokens back"), _(_GRADIENT.name), series, log_x=True, log_y=True
    )
    return replace(plot, row_points=_row_points(lines, series), headline=_gradient_headline(series, windowed))


def _name_texts(models_by_text: dict[Message, list[str]]) -> Message:
    if len(models_by_text) == 1:
        [name] = models_by_text
        return name
    texts = [
        _("{text} ({models})", text=name, models=listed_in_full(models))
        for name, models in models_by_text.items()
    ]
    # Translators: this joins two items of a list, which may themselves have commas.
    return reduce(lambda first, second: _("{first}; {second}", first=first, second=second), texts)
