"""The memory lab: how much context a model uses, and how far back its gradient reaches."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids
from engine.base.errors import UserError
from engine.base.formatting import SIGNIFICANT
from engine.base.hints import Fix, Hint
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Encoded
from engine.evaluation.intervals import Interval, Losses, middle_95, resampled_means
from engine.evaluation.perplexity import cross_entropy
from engine.lab.conditions import Conditions
from engine.lab.remarks import LossesDoNotCompare, WindowsReadBlank
from engine.lab.result import Column, Result, Row
from engine.lab.settings import LabSettings
from engine.lab.verdicts import ContextNeeded, GradientReach, MemoryFindings
from engine.library.saved import SavedModel
from engine.models.protocol import LanguageModel
from engine.plots.plot import Plot, Point, Series

_CONTEXTS = (1, 2, 5, 10, 20, 50, 100, 200)
_TARGETS_PER_SAMPLE, _BATCH_SIZE = 12, 128
# A model that reads every window afresh takes time and memory, so it gets fewer, in smaller batches.
_REREADING_TARGETS_PER_SAMPLE, _REREADING_BATCH_SIZE = 3, 8
_FADED = 0.01  # a gradient has faded once it is this share of the nearest token's
_ENOUGH = 0.01  # nats: a loss this near the longest context's is within 1% of its perplexity


@dataclass(frozen=True, kw_only=True)
class ContextRow(Row):
    context: int
    loss: float
    gradient: float | None


@dataclass(frozen=True, kw_only=True)
class _TableLine(Row):
    """Every model's row for one context."""

    context: int
    rows: Mapping[str, ContextRow]


class _Figure(NamedTuple):
    name: str
    read: Callable[[ContextRow], float | None]
    format: str
    help: str


_CONTEXT = Column[_TableLine](
    "context",
    lambda line: line.context,
    "d",
    "How many earlier tokens the model was allowed to read.",
    is_label=True,
)
_LOSS = _Figure(
    "loss",
    lambda row: row.loss,
    ".3f",
    "Mean surprise in nats. It stops falling where the model's memory ends.",
)
_GRADIENT = _Figure(
    "gradient",
    lambda row: row.gradient,
    SIGNIFICANT,
    "How strongly the loss responds to a token this far back: what training can learn from.",
)


def memory(
    models: Sequence[SavedModel], conditions: Conditions, progress: Progress = silent
) -> Result[ContextRow]:
    conditions = conditions.among(models)
    rows: list[ContextRow] = []
    cautions: list[Note] = []
    findings = []
    models_by_text: dict[str, list[str]] = {}
    # Losses compare only between models that predict the same tokens of one text, from one vocabulary.
    comparable: dict[tuple[str, bytes], list[str]] = {}
    for index, model in enumerate(models):
        unseen = conditions.unseen_by(model)
        own_progress = portion(progress, index, len(models), model.name)
        own_rows, log_probs = _measure(model, unseen.text, conditions.settings, own_progress)
        rows += own_rows
        cautions += unseen.cautions
        findings.append(_finding(model, own_rows, log_probs))
        models_by_text.setdefault(unseen.name, []).append(model.name)
        tokens_predicted = unseen.text.ids.astype(int).tobytes()
        comparable.setdefault((model.codec.fingerprint, tokens_predicted), []).append(model.name)

    groups = list(comparable.values())
    if len(groups) > 1:
        cautions.append(LossesDoNotCompare())
    networks = list(dict.fromkeys(row.model for row in rows if row.gradient is not None))
    lines = _gathered(rows)
    return Result(
        title="Memory",
        columns=_columns(groups, networks, conditions.looks),
        rows=rows,
        gathered_rows=lines,
        plots=_plots(lines, groups, networks, conditions.looks),
        conclusion=MemoryFindings(tuple(findings)),
        tested_on=_name_texts(models_by_text),
        details=[WindowsReadBlank()],
        cautions=list(dict.fromkeys(cautions)),
    )


def _measure(
    model: SavedModel, text: Encoded, settings: LabSettings, progress: Progress
) -> tuple[list[ContextRow], dict[int, Floats]]:
    """Also, for each context, the log-probability of each target, in the order of the text."""
    language_model = model.language_model
    contexts = [context for context in _CONTEXTS if context <= len(text.ids) // 2]
    longest = max(contexts, default=len(text.ids))
    targets = longest + np.flatnonzero(text.known[longest:])
    if len(targets) == 0:
        raise UserError(f"There is too little text that {model.name} knows.", Hint(Fix.GIVE_TEXT, "more"))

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
            progress(tokens_read / (sum(contexts) * len(batches)), "")
            log_probs.append(_score_last(language_model, batch[:, -context - 1 :]))
            tokens_read += context
        by_context[context] = np.concatenate(log_probs)[np.argsort(targets)]
        loss = cross_entropy(by_context[context])
        gradient = None if norms is None else float(norms[context - 1])
        rows.append(ContextRow(model=model.name, context=context, loss=loss, gradient=gradient))
    return rows, by_context


def _score_last(model: LanguageModel, windows: Ids) -> Floats:
    """The log-probability of each window's last token, with nothing known before the window."""
    contexts, targets = windows[:, :-1], windows[:, -1]
    states = [model.blank()] * len(windows)
    for tokens in contexts.T.tolist():
        states = model.advance(states, tokens)
    return model.log_probs(states)[np.arange(len(windows)), targets]


def _finding(model: SavedModel, rows: list[ContextRow], log_probs: Mapping[int, Floats]) -> ContextNeeded:
    """The losses are of a few hundred tokens, so it gives the bounds that their intervals allow."""
    gradient = _gradient_reach(rows, model.run.sizes.get("window"))
    *shorter, longest = log_probs
    if rows[-1].loss == math.inf:
        return ContextNeeded(model.name, tokens=None, too_few=0, is_most_tried=False, gradient=gradient)
    costs = {context: _cost_of_cutting(log_probs[context], log_probs[longest]) for context in shorter}
    enough = next((context for context, (_, high) in costs.items() if high <= _ENOUGH), longest)
    too_few = max((each for each, (low, _) in costs.items() if low > _ENOUGH and each < enough), default=0)
    return ContextNeeded(model.name, enough, too_few, enough == longest > 1, gradient)


def _cost_of_cutting(with_less: Floats, with_most: Floats) -> Interval:
    """A 95% interval for how much the mean loss rises with the shorter context."""
    if not np.isfinite(with_less).all():
        return math.inf, math.inf
    targets = len(with_less)
    means = resampled_means(Losses(with_most - with_less, np.ones(targets, int), np.arange(targets)))
    return (-math.inf, math.inf) if means is None else middle_95(means)


def _gradient_reach(rows: list[ContextRow], window: int | None) -> GradientReach | None:
    nearest = rows[0].gradient
    if not nearest:
        return None
    shares = {row.context: (row.gradient or 0) / nearest for row in rows}
    for context, share in shares.items():
        if share < _FADED:
            return GradientReach(context, _FADED, has_faded=True, trained_window=window)
    furthest = rows[-1].context
    return GradientReach(furthest, shares[furthest], has_faded=False, trained_window=window)


def _gathered(rows: list[ContextRow]) -> list[_TableLine]:
    lines = []
    for context in sorted({row.context for row in rows}):
        by_model = {row.model: row for row in rows if row.context == context}
        lines.append(_TableLine(model="", context=context, rows=by_model))
    return lines


def _columns(
    groups: list[list[str]], networks: list[str], looks: Mapping[str, int]
) -> list[Column[_TableLine]]:
    def column(figure: _Figure, model: str, heading: str) -> Column[_TableLine]:
        def read(line: _TableLine) -> float | None:
            return figure.read(line.rows[model]) if model in line.rows else None

        return Column(model, read, figure.format, figure.help, group=heading, look=looks.get(model))

    columns = [_CONTEXT]
    for number, group in enumerate(groups, 1):
        heading = f"loss {number}" if len(groups) > 1 else "loss"
        columns += [column(_LOSS, model, heading) for model in group]
    return columns + [column(_GRADIENT, model, "gradient") for model in networks]


def _plots(
    lines: list[_TableLine], groups: list[list[str]], networks: list[str], looks: Mapping[str, int]
) -> list[Plot]:
    def plot(title: str, x_label: str, figure: _Figure, models: list[str]) -> Plot:
        curves: dict[str, list[Point]] = {model: [] for model in models}
        row_points: dict[int, list[Point]] = defaultdict(list)
        for index, line in enumerate(lines):
            for model in curves.keys() & line.rows.keys():
                point = line.context, figure.read(line.rows[model]) or 0
                curves[model].append(point)
                row_points[index].append(point)
        series = [Series(model, points, look=looks.get(model)) for model, points in curves.items()]
        is_log = figure is _GRADIENT
        return Plot(title, x_label, figure.name, series, log_x=True, log_y=is_log, row_points=row_points)

    plots = [plot("What more context gains", "tokens of context", _LOSS, group) for group in groups]
    if networks:
        plots.append(plot("How the gradient fades", "tokens back", _GRADIENT, networks))
    return plots


def _name_texts(models_by_text: dict[str, list[str]]) -> str:
    if len(models_by_text) == 1:
        [name] = models_by_text
        return name
    return "; ".join(f"{name} ({', '.join(models)})" for name, models in models_by_text.items())
