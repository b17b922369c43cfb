"""The memory lab: how much context a model uses, and how far back its gradient reaches."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ids
from engine.corpus.codec import Encoded
from engine.errors import UserError
from engine.evaluation.perplexity import cautions
from engine.evaluation.result import Column, Plot, Result, Row, Series
from engine.evaluation.trial import Trial
from engine.models.loading import SavedModel
from engine.models.protocol import LanguageModel
from engine.progress import Progress, portion, silent

CONTEXTS = (1, 2, 5, 10, 20, 50, 100, 200)
_TARGETS_PER_SAMPLE, _BATCH = 12, 128
_ENOUGH = 0.01  # nats: a loss this near the best is within 1% of its perplexity
COLUMNS = [
    Column("model", "model", "", "Every model of one corpus predicts the same tokens."),
    Column("context", "context", "d", "How many earlier tokens the model was allowed to read."),
    Column("loss", "loss", ".3f", "Mean surprise in nats. It stops falling where the model's memory ends."),
    Column(
        "gradient",
        "gradient",
        ".1e",
        "How strongly the loss responds to a token this far back: what training can learn from.",
    ),
]


def memory(models: Sequence[SavedModel], trial: Trial, progress: Progress = silent) -> Result:
    rows, reaches, losses, gradients, notes = [], [], [], [], []
    for index, model in enumerate(models):
        text = trial.unseen(model)
        notes += cautions(model.copies, text, given=trial.texts is not None)
        own = _measure(model, text, trial, portion(progress, index, len(models), model.name))
        rows += own
        losses.append(Series(model.name, [(row["context"], row["loss"]) for row in own]))
        reaches.append(_reach(model.name, own))
        if own[0]["gradient"] is not None:
            gradients.append(Series(model.name, [(row["context"], row["gradient"]) for row in own]))
    plots = [Plot("tokens of context", "loss", losses, log_x=True)]
    if gradients:
        plots.append(Plot("tokens back", "gradient", gradients, log_x=True, log_y=True))
    if len({model.codec.fingerprint for model in models}) > 1:
        notes.append("The vocabularies differ, so compare the curves' shapes and not their heights.")
    conclusion = f"To come within 1% of its best perplexity, {'; '.join(reaches)}."
    return Result("Memory", COLUMNS, rows, plots, conclusion, list(dict.fromkeys(notes)))


def _measure(model: SavedModel, text: Encoded, trial: Trial, progress: Progress) -> list[Row]:
    lm = model.language_model
    contexts = [k for k in CONTEXTS if k <= len(text.ids) // 2]
    targets = np.flatnonzero(text.known)
    if not contexts or not len(targets := targets[targets >= contexts[-1]]):
        raise UserError(f"There is too little text that {model.name} knows.", "Give more with --text FILE.")
    rng = np.random.default_rng(trial.effort.seed)
    targets = rng.permutation(targets)[: trial.effort.samples * _TARGETS_PER_SAMPLE]
    windows = text.ids[targets[:, None] + np.arange(-contexts[-1], 1)]  # (targets, context + 1)
    norms = lm.gradient_norms(windows[:_BATCH])

    rows, batches = [], np.array_split(windows, -(-len(windows) // _BATCH))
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


def _reach(name: str, rows: list[Row]) -> str:
    best = min(row["loss"] for row in rows)
    if best == np.inf:
        return f"{name} would first need smoothing, as its loss is infinite"
    enough = next(row["context"] for row in rows if row["loss"] <= best + _ENOUGH)
    if enough == rows[-1]["context"] > 1:
        return f"{name} needs at least the {enough} tokens of context that were tried"
    return f"{name} needs no more than {enough} token{'s' * (enough > 1)} of context"
