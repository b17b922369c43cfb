"""The sparsity lab: the longer the n-gram, the less likely that training ever saw it."""

import itertools
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.base.errors import UserError
from engine.base.formatting import show
from engine.base.messages import N_, Message, _, sentences
from engine.base.notes import Note
from engine.base.progress import Progress, portion, silent
from engine.corpus.codec import Encoded
from engine.corpus.corpus import Corpus
from engine.decoding.generation import Prompt, generate_batch
from engine.decoding.rules import Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Sampler
from engine.evaluation.perplexity import perplexity
from engine.lab.conditions import Conditions
from engine.lab.result import Chart, Column, Example, Measure, Result, Row, origin_of, spans_of
from engine.lab.settings import LabSettings
from engine.library.saved import SavedModel
from engine.models.ngram.counting import Counts, count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.smoothing import SMOOTHERS
from engine.models.protocol import LanguageModel
from engine.plots.plot import KIND_LOOKS, Plot, Series, nth_points

_TOP_ORDER = 8
_SAMPLE_WORDS, _MOST_SAMPLE_TOKENS = 40, 120
_SHOWN_SAMPLES = 5
_NEARLY = 0.9  # of the highest order's copying
_NEAR_BEST = 1.01  # a perplexity within 1% of the best


@dataclass(frozen=True, kw_only=True)
class OrderRow(Row):
    order: int
    #: Under each smoother, by its name.
    perplexities: dict[str, float | None]
    unseen: float
    copied: float

    def to_json(self) -> dict[str, Any]:
        record = super().to_json()
        for smoothing, value in record.pop("perplexities").items():
            record[smoothing.replace("-", "_")] = value
        return record


@dataclass(frozen=True, kw_only=True)
class SparsityConclusion(Note):
    """With the numbers behind it, which the lesson quotes."""

    unseen_bigrams: float
    top_order: int
    unseen_at_top: float
    copied_at_top: float
    #: The lowest order at which Kneser-Ney is within 1% of its best perplexity.
    enough_order: int


def sparsity(model: SavedModel, conditions: Conditions, progress: Progress = silent) -> Result[OrderRow]:
    """Train n-grams of every order on the model's corpus. The model itself plays no part."""
    corpus = model.corpus
    if corpus is None:
        raise UserError(
            _("{model} came without its training text.", model=model.name), _("Name a model trained here.")
        )
    unseen = conditions.unseen_by(model, ["test"])
    counts, rows = [], []
    for level in itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), _TOP_ORDER):
        counts.append(level)
        own_progress = portion(progress, len(counts) - 1, _TOP_ORDER, _("order {order}", order=len(counts)))
        rows.append(_measure(model.name, corpus, counts, unseen.text, conditions.settings, own_progress))
    return Result(
        title=_("Sparsity in {corpus}", corpus=corpus.summary.name),
        columns=_columns(),
        rows=rows,
        plots=[_shares_plot(rows, corpus.summary.name), _perplexity_plot(rows, unseen.name)],
        conclusion=_conclusion(rows),
        tested_on=unseen.name,
        warnings=unseen.warnings,
        headline=_headline(rows[-1]),
        chart=_chart(rows),
        opening_row=next(at for at, row in enumerate(rows) if row.copied >= _NEARLY * rows[-1].copied),
    )


# Measuring


def _measure(
    name: str, corpus: Corpus, counts: list[Counts], test: Encoded, settings: LabSettings, progress: Progress
) -> OrderRow:
    perplexities = {}
    for index, smoothing in enumerate(SMOOTHERS):
        ngram, _ = estimate(
            counts, corpus.vocabulary, smoothing, progress=portion(progress, index, len(SMOOTHERS))
        )
        perplexities[smoothing] = perplexity(ngram.score(test.ids)[test.known])
        if smoothing == "mle":
            unsmoothed = ngram
    texts = _generate(unsmoothed, settings)
    shown = texts[:_SHOWN_SAMPLES]
    is_copied = np.concatenate([corpus.copies.mark(tokens) for tokens in texts])  # a dead end cuts one short
    return OrderRow(
        model=name,
        order=len(counts),
        perplexities=perplexities,
        unseen=unsmoothed.table.unseen_share(test.ids),
        copied=float(is_copied.mean()) if len(is_copied) else 0.0,
        samples=[_example(tokens, corpus) for tokens in shown],
    )


def _example(tokens: list[int], corpus: Corpus) -> Example:
    pieces = corpus.vocabulary.pieces(tokens)
    copied = spans_of(pieces, corpus.copies.mark(tokens))
    return Example("".join(pieces), origin_of(tokens, corpus.copies), marked=copied)


def _generate(model: LanguageModel, settings: LabSettings) -> list[list[int]]:
    length = min(_SAMPLE_WORDS * model.codec.tokens_per_word, _MOST_SAMPLE_TOKENS)
    prompts = [Prompt.read(model, [])] * settings.samples
    processors = LogitsProcessors.of(Sampler(), Rules(model.codec))
    rngs = np.random.default_rng(settings.seed).spawn(settings.samples)
    continuations = generate_batch(model, prompts, processors, rngs, length, stop_at_end=False)
    return [continuation.tokens for continuation in continuations]


# Concluding


def _headline(top: OrderRow) -> Message:
    return _(
        "At the highest order, {unseen:.0%} of the test text's n-grams were never seen in training, "
        "and {copied:.0%} of what the unsmoothed model generates is copied.",
        unseen=top.unseen,
        copied=top.copied,
    )


def _conclusion(rows: list[OrderRow]) -> SparsityConclusion:
    def kneser_ney(row: OrderRow) -> float:
        return row.perplexities["kneser-ney"] or math.inf

    best = min(map(kneser_ney, rows))
    enough = next(row for row in rows if kneser_ney(row) <= best * _NEAR_BEST)
    bigram, top = rows[1], rows[-1]
    unseen = _(
        "Unseen n-grams are {bigrams:.0%} of the test text at order 2, and {share:.0%} at order {order}.",
        bigrams=bigram.unseen,
        share=top.unseen,
        order=top.order,
    )
    copied = _(
        "At order {order}, {share:.0%} of unsmoothed output is copied.", order=top.order, share=top.copied
    )
    if enough is top:
        trend = N_("Kneser-Ney is still gaining at order {order} (perplexity {perplexity}).")
    else:
        trend = N_("Kneser-Ney gains under 1% past order {order} (perplexity {perplexity}).")
    smoothed = _(trend, order=enough.order, perplexity=show(enough.perplexities["kneser-ney"], ",.1f"))
    return SparsityConclusion(
        sentences(unseen, copied, smoothed),
        unseen_bigrams=bigram.unseen,
        top_order=top.order,
        unseen_at_top=top.unseen,
        copied_at_top=top.copied,
        enough_order=enough.order,
    )


# Showing


def _columns() -> list[Column[OrderRow]]:
    def perplexity_under(smoothing: str) -> Column[OrderRow]:
        meaning = _("Perplexity on known words with {smoothing} smoothing.", smoothing=smoothing)
        return Column(smoothing, lambda row: row.perplexities[smoothing], ",.1f", meaning)

    return [
        Column(
            _("order"),
            lambda row: row.order,
            "d",
            _("How many tokens an n-gram has: the context and the one predicted."),
            is_label=True,
        ),
        Column(
            _("unseen"),
            lambda row: row.unseen,
            ".0%",
            _("The share of the test text's n-grams that training never saw."),
        ),
        *map(perplexity_under, SMOOTHERS),
        Column(
            _("copied"),
            lambda row: row.copied,
            ".0%",
            _("The share of the unsmoothed model's output that is copied from training."),
        ),
    ]


def _chart(rows: list[OrderRow]) -> Chart:
    return Chart(
        names=[_("{order}-gram", order=row.order) for row in rows],
        looks=[KIND_LOOKS["ngram"]] * len(rows),
        measures=[
            Measure(_("unseen in training"), [row.unseen for row in rows], ".0%", full=1),
            Measure(_("output copied"), [row.copied for row in rows], ".0%", full=1),
            Measure(_("Kneser-Ney perplexity"), [row.perplexities["kneser-ney"] for row in rows], ",.1f"),
        ],
        examples=[[replace(each, origin=None) for each in row.samples or ()] for row in rows],
        marked_label=_("copied from the training text"),
    )


def _shares_plot(rows: list[OrderRow], corpus: str) -> Plot:
    series = [
        Series(_("unseen"), [(row.order, 100 * row.unseen) for row in rows]),
        Series(_("copied"), [(row.order, 100 * row.copied) for row in rows]),
    ]
    title = _("N-grams never seen in {corpus}, and output copied from it", corpus=corpus)
    return Plot(title, _("order"), _("per cent"), series, row_points=nth_points(series))


def _perplexity_plot(rows: list[OrderRow], text: str) -> Plot:
    series = [Series(name, [(row.order, row.perplexities[name] or 0) for row in rows]) for name in SMOOTHERS]
    title = _("Each smoother on {text}", text=text)
    return Plot(title, _("order"), _("perplexity"), series, log_y=True, row_points=nth_points(series))
