"""The memory lab: how much context a model uses, and how far back its gradient reaches."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.arrays import Floats, Ids
from engine.corpus.codec import Encoded
from engine.errors import UserError
from engine.evaluation.result import Column, Plot, Result, Row, Series
from engine.evaluation.trial import Trial
from engine.models.loading import SavedModel
from engine.models.protocol import LanguageModel
from engine.progress import Progress, portion, silent
from engine.store.folder import PRETRAINED

CONTEXTS = (1, 2, 5, 10, 20, 50, 100, 200)
_TARGETS_PER_SAMPLE, _BATCH = 12, 128
_FADED = 0.01  # a gradient has faded once it is this share of the nearest token's
_ENOUGH = 0.01  # nats: a loss this near the best is within 1% of its perplexity
_LOSS = Column(
    "loss", "loss", ".3f", "Mean surprise in nats. It stops falling where the model's memory ends."
)
COLUMNS = [
    Column("model", "model", "", "Every model of one corpus predicts the same tokens."),
    Column("context", "context", "d", "How many earlier tokens the model was allowed to read."),
    _LOSS,
    Column(
        "gradient",
        "gradient",
        ".1e",
        "How strongly the loss responds to a token this far back: what training can learn from.",
    ),
]


def memory(models: Sequence[SavedModel], trial: Trial, progress: Progress = silent) -> Result:
    trial = trial.among(models)
    rows, findings, cautions = [], [], []
    # Losses compare only between models that predict the same tokens of one text, from one vocabulary.
    groups: dict[tuple[str, bytes], list[Series]] = {}
    texts: dict[str, list[str]] = {}
    gradients = []
    for index, model in enumerate(models):
        unseen = trial.unseen(model)
        own = _measure(model, unseen.text, trial, portion(progress, index, len(models), model.name))
        rows += own
        cautions += unseen.cautions
        findings.append(_finding(model, own))
        texts.setdefault(unseen.name, []).append(model.name)
        group = groups.setdefault((model.codec.fingerprint, unseen.text.ids.astype(int).tobytes()), [])
        group.append(Series(model.name, [(row["context"], row["loss"]) for row in own]))
        if own[0]["gradient"] is not None:
            gradients.append(Series(model.name, [(row["context"], row["gradient"]) for row in own]))

    plots = [Plot("tokens of context", "loss", losses, log_x=True) for losses in groups.values()]
    if gradients:
        plots.append(Plot("tokens back", "gradient", gradients, log_x=True, log_y=True))
    columns = COLUMNS
    if len(groups) > 1:
        names = [[series.name for series in losses] for losses in groups.values()]
        apart = [replace(_LOSS, title=f"loss, {group[0]}", models=group) for group in names]
        columns = [*COLUMNS[:2], *apart, *COLUMNS[3:]]
        cautions.append("Losses in different columns are of different tokens: compare only how they fall.")
    tested_on = "; ".join(
        name if len(texts) == 1 else f"{name} ({', '.join(who)})" for name, who in texts.items()
    )
    details = ["Every model reads each window with nothing before it, not even the start of a unit."]
    conclusion = f"To come within 1% of its best perplexity, {'; '.join(findings)}."
    return Result(
        "Memory", columns, rows, plots, conclusion, tested_on, details, list(dict.fromkeys(cautions))
    )


def _measure(model: SavedModel, text: Encoded, trial: Trial, progress: Progress) -> list[Row]:
    lm = model.language_model
    contexts = [k for k in CONTEXTS if k <= len(text.ids) // 2]
    targets = np.flatnonzero(text.known)
    if not contexts or not len(targets := targets[targets >= contexts[-1]]):
        raise UserError(f"There is too little text that {model.name} knows.", "Give more with --text FILE.")
    rng = np.random.default_rng(trial.effort.seed)
    count, batch_size = trial.effort.samples * _TARGETS_PER_SAMPLE, _BATCH
    if model.manifest.kind == PRETRAINED:  # it reads every window afresh, which takes time and memory
        count, batch_size = count // 4, _BATCH // 16
    targets = rng.permutation(targets)[:count]
    windows = text.ids[targets[:, None] + np.arange(-contexts[-1], 1)]  # (targets, context + 1)
    norms = lm.gradient_norms(windows[:_BATCH])

    rows, batches = [], np.array_split(windows, math.ceil(len(windows) / batch_size))
    for index, k in enumerate(contexts):
        scores = []
        for number, batch in enumerate(batches):
            progress((sum(contexts[:index]) + k * number / len(batches)) / sum(contexts), "")
            scores.append(_last_scores(lm, batch[:, -k - 1 :]))
        gradient = None if norms is None else float(norms[k - 1])
        loss = -float(np.concatenate(scores).mean())
        rows.append({"model": model.name, "context": k, "loss": loss, "gradient": gradient})
    return rows


def _last_scores(model: LanguageModel, windows: Ids) -> Floats:
    """The log-probability of each window's last token, with nothing known before the window."""
    states = [model.blank()] * len(windows)
    for column in windows[:, :-1].T.tolist():
        states = model.advance(states, column)
    return model.log_probs(states)[np.arange(len(windows)), windows[:, -1]]


def _finding(model: SavedModel, rows: list[Row]) -> str:
    """How much context it uses and, for a network, the two things that limit what it could learn to use."""
    reach = _reach(model.name, rows)
    if not rows[0]["gradient"]:
        return reach
    fading = rows[-1]["gradient"] / rows[0]["gradient"]
    far = next((row for row in rows if row["gradient"] < _FADED * rows[0]["gradient"]), None)
    if far:
        gradient = (
            f"its gradient is under {_FADED:.0%} of the nearest token's by {far['context']} tokens back"
        )
    else:
        gradient = f"its gradient is still {fading:.0%} of the nearest token's at {rows[-1]['context']} back"
    window = model.run.sizes.get("window")
    trained = f"it was trained on a window of {window}, and " if window else ""
    return f"{reach} ({trained}{gradient})"


def _reach(name: str, rows: list[Row]) -> str:
    best = min(row["loss"] for row in rows)
    if best == np.inf:
        return f"{name} would first need smoothing, as its loss is infinite"
    enough = next(row["context"] for row in rows if row["loss"] <= best + _ENOUGH)
    if enough == rows[-1]["context"] > 1:
        return f"{name} needs at least the {enough} tokens of context that were tried"
    return f"{name} needs no more than {enough} token{'s' * (enough > 1)} of context"
