"""The memory lab: how much context a model uses, and how far back its gradient reaches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Floats, Ids
from engine.corpus.codec import Encoded
from engine.errors import UserError
from engine.evaluation.perplexity import cross_entropy
from engine.lab.conditions import Conditions
from engine.lab.plot import Plot, Series
from engine.lab.remarks import LossesDoNotCompare, WindowsReadBlank
from engine.lab.result import Column, Result, Row
from engine.lab.settings import LabSettings
from engine.lab.verdicts import ContextNeeded, GradientReach, MemoryFindings
from engine.library.saved import SavedModel
from engine.models.protocol import LanguageModel
from engine.progress import Progress, portion, silent
from engine.remarks import Remark
from engine.remedies import Action, Remedy

_CONTEXTS = (1, 2, 5, 10, 20, 50, 100, 200)
_TARGETS_PER_SAMPLE, _BATCH_SIZE = 12, 128
# A model that reads every window afresh takes time and memory, so it gets fewer, in smaller batches.
_REREADING_TARGETS_PER_SAMPLE, _REREADING_BATCH_SIZE = 3, 8
_FADED = 0.01  # a gradient has faded once it is this share of the nearest token's
_ENOUGH = 0.01  # nats: a loss this near the best is within 1% of its perplexity


@dataclass(frozen=True, kw_only=True)
class ContextRow(Row):
    context: int
    loss: float
    gradient: float | None


_LABELS: list[Column[ContextRow]] = [
    Column(
        "model",
        lambda row: row.model,
        "",
        "Every model of one corpus predicts the same tokens.",
        is_label=True,
    ),
    Column(
        "context",
        lambda row: row.context,
        "d",
        "How many earlier tokens the model was allowed to read.",
        is_label=True,
    ),
]
_LOSS = Column[ContextRow](
    "loss",
    lambda row: row.loss,
    ".3f",
    "Mean surprise in nats. It stops falling where the model's memory ends.",
)
_GRADIENT = Column[ContextRow](
    "gradient",
    lambda row: row.gradient,
    ".1e",
    "How strongly the loss responds to a token this far back: what training can learn from.",
)


def memory(
    models: Sequence[SavedModel], conditions: Conditions, progress: Progress = silent
) -> Result[ContextRow]:
    conditions = conditions.among(models)
    rows: list[ContextRow] = []
    cautions: list[Remark] = []
    findings = []
    models_by_text: dict[str, list[str]] = {}
    # Losses compare only between models that predict the same tokens of one text, from one vocabulary.
    comparable: dict[tuple[str, bytes], list[str]] = {}
    for index, model in enumerate(models):
        unseen = conditions.unseen_by(model)
        own_progress = portion(progress, index, len(models), model.name)
        own_rows = _measure(model, unseen.text, conditions.settings, own_progress)
        rows += own_rows
        cautions += unseen.cautions
        findings.append(_finding(model, own_rows))
        models_by_text.setdefault(unseen.name, []).append(model.name)
        tokens_predicted = unseen.text.ids.astype(int).tobytes()
        comparable.setdefault((model.codec.fingerprint, tokens_predicted), []).append(model.name)

    groups = list(comparable.values())
    losses = [_LOSS]
    if len(groups) > 1:
        losses = [replace(_LOSS, title=f"loss, {group[0]}", models=group) for group in groups]
        cautions.append(LossesDoNotCompare())
    plots = [_plot("tokens of context", _LOSS, rows, group) for group in groups]
    networks = list(dict.fromkeys(row.model for row in rows if row.gradient is not None))
    if networks:
        plots.append(replace(_plot("tokens back", _GRADIENT, rows, networks), log_y=True))
    return Result(
        title="Memory",
        columns=[*_LABELS, *losses, _GRADIENT],
        rows=rows,
        plots=plots,
        conclusion=MemoryFindings(tuple(findings)),
        tested_on=_name_texts(models_by_text),
        details=[WindowsReadBlank()],
        cautions=list(dict.fromkeys(cautions)),
    )


def _measure(model: SavedModel, text: Encoded, settings: LabSettings, progress: Progress) -> list[ContextRow]:
    language_model = model.language_model
    contexts = [context for context in _CONTEXTS if context <= len(text.ids) // 2]
    longest = max(contexts, default=len(text.ids))
    targets = longest + np.flatnonzero(text.known[longest:])
    if len(targets) == 0:
        raise UserError(
            f"There is too little text that {model.name} knows.", Remedy(Action.GIVE_TEXT, "more")
        )

    per_sample, batch_size = _TARGETS_PER_SAMPLE, _BATCH_SIZE
    if language_model.rereads_context:
        per_sample, batch_size = _REREADING_TARGETS_PER_SAMPLE, _REREADING_BATCH_SIZE
    targets = np.random.default_rng(settings.seed).permutation(targets)[: settings.samples * per_sample]
    windows = text.ids[targets[:, None] + np.arange(-longest, 1)]  # each ends in its target
    norms = language_model.gradient_norms(windows[:_BATCH_SIZE])
    batches = np.array_split(windows, math.ceil(len(windows) / batch_size))

    rows, tokens_read = [], 0
    for context in contexts:
        log_probs = []
        for batch in batches:
            progress(tokens_read / (sum(contexts) * len(batches)), "")
            log_probs.append(_score_last(language_model, batch[:, -context - 1 :]))
            tokens_read += context
        loss = cross_entropy(np.concatenate(log_probs))
        gradient = None if norms is None else float(norms[context - 1])
        rows.append(ContextRow(model=model.name, context=context, loss=loss, gradient=gradient))
    return rows


def _score_last(model: LanguageModel, windows: Ids) -> Floats:
    """The log-probability of each window's last token, with nothing known before the window."""
    contexts, targets = windows[:, :-1], windows[:, -1]
    states = [model.blank()] * len(windows)
    for tokens in contexts.T.tolist():
        states = model.advance(states, tokens)
    return model.log_probs(states)[np.arange(len(windows)), targets]


def _finding(model: SavedModel, rows: list[ContextRow]) -> ContextNeeded:
    gradient = _gradient_reach(rows, model.run.sizes.get("window"))
    best = min(row.loss for row in rows)
    if best == math.inf:
        return ContextNeeded(model.name, tokens=None, is_most_tried=False, gradient=gradient)
    enough = next(row for row in rows if row.loss <= best + _ENOUGH)
    is_most_tried = enough is rows[-1] and enough.context > 1
    return ContextNeeded(model.name, enough.context, is_most_tried, gradient)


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


def _plot(x_label: str, column: Column[ContextRow], rows: list[ContextRow], models: list[str]) -> Plot:
    """One column against the context, with a line for each of these models."""
    points = {index: (row.context, column.read(row)) for index, row in enumerate(rows) if row.model in models}
    series = [
        Series(model, [point for index, point in points.items() if rows[index].model == model])
        for model in models
    ]
    return Plot(x_label, column.title, series, log_x=True, row_points=points)


def _name_texts(models_by_text: dict[str, list[str]]) -> str:
    if len(models_by_text) == 1:
        [name] = models_by_text
        return name
    return "; ".join(f"{name} ({', '.join(models)})" for name, models in models_by_text.items())
