"""The sparsity lab: the longer the n-gram, the less likely that training ever saw it."""

import itertools
import math

import numpy as np

from engine.corpus.corpus import Corpus
from engine.decoding.settings import Sampler
from engine.decoding.steps import gather, generate
from engine.errors import UserError
from engine.evaluation.perplexity import perplexity
from engine.evaluation.result import Column, Plot, Result, Row, Series, show
from engine.evaluation.trial import Effort, Trial
from engine.models.loading import SavedModel
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.smoothing import SMOOTHERS
from engine.models.protocol import LanguageModel
from engine.progress import Progress, portion, silent

ORDERS = 8
_KEYS = {name: name.replace("-", "_") for name in SMOOTHERS}
COLUMNS = [
    Column("order", "order", "d", "How many tokens an n-gram has: the context and the one predicted."),
    Column("unseen", "unseen", ".0%", "The share of the test text's n-grams that training never saw."),
    *(
        Column(key, name, ",.1f", f"Perplexity on known words with {name} smoothing.")
        for name, key in _KEYS.items()
    ),
    Column(
        "copied", "copied", ".0%", "The share of the unsmoothed model's output that is copied from training."
    ),
]


def sparsity(model: SavedModel, trial: Trial, progress: Progress = silent) -> Result:
    """Train n-grams of every order on the model's corpus. The model itself plays no part."""
    if not (corpus := model.corpus):
        raise UserError(f"{model.name} came without its training text.", "Name a model trained here.")
    unseen = trial.unseen(model, ["test"])
    test, counts, rows = unseen.text, [], []
    for level in itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), ORDERS):
        counts.append(level)
        row: Row = {"model": model.name, "order": len(counts)}
        part = portion(progress, len(counts) - 1, ORDERS, f"order {len(counts)}")
        for index, (name, key) in enumerate(_KEYS.items()):
            ngram, _ = estimate(counts, corpus.vocabulary, name, progress=portion(part, index, len(_KEYS)))
            row[key] = perplexity(ngram.score(test.ids)[test.known])
            if name == "mle":
                row |= {"unseen": ngram.unseen_share(test.ids), **_copying(ngram, corpus, trial.effort)}
        rows.append(row)

    def series(name: str, key: str, scale: float = 1) -> Series:
        return Series(name, [(row["order"], (row[key] or 0) * scale) for row in rows])

    plots = [
        Plot("order", "per cent", [series("unseen", "unseen", 100), series("copied", "copied", 100)]),
        Plot("order", "perplexity", [series(name, key) for name, key in _KEYS.items()], log_y=True),
    ]
    title = f"Sparsity in {corpus.summary.name}"
    return Result(title, COLUMNS, rows, plots, _conclude(rows), unseen.name, cautions=unseen.cautions)


def _copying(model: LanguageModel, corpus: Corpus, effort: Effort) -> Row:
    codec, rngs = model.codec, np.random.default_rng(effort.seed).spawn(effort.samples)
    length = min(40 * codec.tokens_per_word, 120)
    steps = generate(model, [[]] * len(rngs), Sampler(), rngs, length, stop=False)
    runs = [[step.token for step in run] for run in gather(steps, len(rngs))]
    marks = [corpus.copies.mark(run) for run in runs]
    samples = [
        {"text": codec.decode(run), "copied": bool(mark.any())}
        for run, mark in zip(runs[:5], marks, strict=False)
    ]
    return {"copied": float(np.mean(marks)), "samples": samples}


def _conclude(rows: list[Row]) -> str:
    best = min(row["kneser_ney"] or math.inf for row in rows)
    enough = next(row for row in rows if (row["kneser_ney"] or math.inf) <= best * 1.01)
    first, last = rows[1], rows[-1]
    levels_off = "is still gaining at" if enough is last else "gains under 1% past"
    return (
        f"Unseen n-grams are {first['unseen']:.0%} of the test text at order "
        f"2 and {last['unseen']:.0%} at order "
        f"{last['order']}, where {last['copied']:.0%} of unsmoothed output is copied, and Kneser-Ney "
        f"{levels_off} order {enough['order']} (perplexity {show(enough['kneser_ney'], ',.1f')})."
    )
