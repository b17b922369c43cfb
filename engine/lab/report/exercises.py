"""The report's three exercises: a bigram's sentences, the LSTM against the n-gram, and decoding."""

import itertools
import math
from collections.abc import Mapping, Sequence

from engine.base.formatting import show_perplexity, significant
from engine.base.messages import N_, Message, _, sentences
from engine.corpus.corpus import Corpus
from engine.decoding.samples import samples
from engine.decoding.settings import PURE_SAMPLING, Request
from engine.kinds import KINDS, NGRAM, is_network, is_recurrent
from engine.lab.compare import ModelRow
from engine.lab.decoding import closest, most_predictable, row_of
from engine.lab.report.parts import Emphasised, Figure, Heading, Paragraph, Part, Samples, findings
from engine.lab.result import Example, Result, origin_of
from engine.lab.strategies import BEAM, BEAM_WIDTH, GREEDY, HELD_OUT, Family, StrategyRow
from engine.library.curves import learning_curves, measure_baseline
from engine.library.saved import SavedModel
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_SENTENCES, _FOR_CONTRAST, _MOST_WORDS = 10, 5, 40


# 1. Ten sentences from a bigram


def bigram_sentences(models: Sequence[SavedModel], seed: int) -> list[Part]:
    """From the best of the models that is a bigram, or else from one that is counted for the report."""
    about = _("A bigram model draws each token by the one before it, and by nothing else.")
    given = min(
        filter(_is_bigram, models), key=lambda model: model.run.valid_perplexity or math.inf, default=None
    )
    if given:
        about = sentences(about, _("These are from {model}, with no filter.", model=given.name))
        drawn = _draw(given.language_model, given.corpus, _SENTENCES, seed)
        if not (given.corpus and given.run.sizes.get("smoothing") == "add"):
            return [Paragraph(about), drawn]
        about_add_one = _(
            "Adding one to every count lets the many bigrams that were never seen outvote the few that were, "
            "so most of these tokens come almost at random."
        )
        return [
            Paragraph(sentences(about, about_add_one)),
            drawn,
            Heading(3, _("The same counts under Kneser-Ney")),
            _draw(_count_bigram(given.corpus), given.corpus, _FOR_CONTRAST, seed),
        ]

    corpus = next((model.corpus for model in models if model.corpus), None)
    if corpus is None:
        return [Paragraph(_("None of the models is a bigram, or came with a text to count one from."))]
    source = _(
        "These are from a Kneser-Ney bigram of {corpus}, counted for this report.", corpus=corpus.summary.name
    )
    return [Paragraph(sentences(about, source)), _draw(_count_bigram(corpus), corpus, _SENTENCES, seed)]


def _count_bigram(corpus: Corpus) -> Ngram:
    counts = list(itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), 2))
    bigram, _ = estimate(counts, corpus.vocabulary, "kneser-ney")
    return bigram


def _draw(bigram: LanguageModel, corpus: Corpus | None, how_many: int, seed: int) -> Samples:
    codec, copies = bigram.codec, corpus.copies if corpus else None
    other_seed = seed ^ 1  # its last bit flipped, or these would be the comparison's samples again
    request = Request(samples=how_many, max_tokens=_MOST_WORDS * codec.tokens_per_word, seed=other_seed)
    examples = []
    for sample in samples(bigram, codec.encode_prompt(""), PURE_SAMPLING, request):
        generated = sample.text if codec.end in sample.ids else f"{sample.text} …"
        examples.append(Example(generated, origin_of(sample.ids, copies)))
    return Samples(examples)


def _is_bigram(model: SavedModel) -> bool:
    return isinstance(model.language_model, Ngram) and model.language_model.order == 2


# 2. The LSTM against the n-gram


def lstm_against_ngram(
    models: Sequence[SavedModel], comparison: Result[ModelRow], looks: Mapping[str, int]
) -> list[Part]:
    parts: list[Part] = [*_head_to_head(comparison.rows, comparison.tested_on), *findings(comparison)]
    by_name = {model.name: model for model in models}
    best_first = [by_name[row.model] for row in comparison.rows]
    for network in best_first:
        if is_network(network.manifest.kind):
            ngram = _ngram_beside(network, best_first)
            baseline = measure_baseline(ngram.folder, network.folder) if ngram else None
            if curves := learning_curves(network.name, network.run, baseline, looks):
                parts.append(Figure(curves))
    for row in comparison.rows:
        parts += [Heading(3, _("{model}, with no filter", model=row.model)), Samples(row.samples or ())]
    return parts


def _head_to_head(best_first: Sequence[ModelRow], tested_on: str) -> list[Part]:
    """The best network against the best n-gram, whatever other models lead the table."""
    networks = [row for row in best_first if is_recurrent(row.kind)]
    ngrams = [row for row in best_first if row.kind == NGRAM]
    # A user's own network or counting class stands in where none of ours was named.
    own = [row for row in best_first if row.kind in KINDS and KINDS[row.kind].is_plugin]
    networks += [row for row in own if is_network(row.kind)]
    ngrams += [row for row in own if not is_network(row.kind)]
    network, ngram = next(iter(networks), None), next(iter(ngrams), None)
    if network is None:
        # Translators: this is Markdown.
        return [Emphasised(N_("No LSTM was named. Train one with `--model lstm`, and name it too."))]
    if ngram is None:
        # Translators: this is Markdown.
        return [Emphasised(N_("No n-gram was named. `nextword train` makes one by default; name it too."))]
    if not (network.ranked_by and ngram.ranked_by):
        return []  # the comparison says why

    if is_recurrent(network.kind):
        contestants = N_("The best recurrent network is {network}, and the best n-gram is {ngram}.")
    else:
        contestants = N_("The best network of your own is {network}, and the best n-gram is {ngram}.")
    if network.is_ranked_in_bits:
        scores = N_("On {text}, {network} needs {own} bits per character, against {theirs} for {ngram}.")
    else:
        scores = N_("On {text}, {network} has perplexity {own}, against {theirs} for {ngram}.")
    names = {"network": network.model, "ngram": ngram.model}
    own_score, their_score = show_perplexity(network.score), show_perplexity(ngram.score)
    parts = [
        _(contestants, **names),
        _(scores, **names, text=tested_on, own=own_score, theirs=their_score),
        _("Lower is better."),
    ]
    if network.seconds and ngram.seconds:
        first, second = significant(network.seconds), significant(ngram.seconds)
        parts.append(_("They trained for {first} s and {second} s.", first=first, second=second))
    return [Paragraph(sentences(*parts))]


def _ngram_beside(network: SavedModel, models: Sequence[SavedModel]) -> SavedModel | None:
    """The first n-gram that has the network's corpus, split the same way."""
    ours = network.manifest.corpus
    if ours is None:
        return None
    ngrams = [model for model in models if model.manifest.kind == NGRAM]
    for ngram in ngrams:
        theirs = ngram.manifest.corpus
        if theirs and theirs.split_fingerprint == ours.split_fingerprint:
            return ngram
    return None


# 3. Beam search against greedy and nucleus sampling


def decoding_strategies(decodings: Mapping[str, Result[StrategyRow]]) -> list[Part]:
    """The first model's metrics and samples, and then the metrics of any other that is recommended."""
    (name, result), *others = decodings.items()
    about = _(
        "Every strategy uses {model}. The row with a ban is for comparison, and is never advised.", model=name
    )
    parts: list[Part] = [Paragraph(about), *findings(result)]
    for title, row in _to_sample(result.rows):
        parts += [Heading(3, title), Samples(row.samples or ())]
    for name, result in others:
        parts += [Heading(3, _("The same metrics for {model}", model=name)), *findings(result)]
    return parts


def _to_sample(rows: Sequence[StrategyRow]) -> list[tuple[Message, StrategyRow]]:
    """The strategies whose samples are shown, with their headings."""
    nucleus = closest([row for row in rows if row.strategy.family is Family.TOP_P])
    shown = [
        (_("Greedy"), row_of(rows, GREEDY)),
        (_("Beam search, width {width}", width=BEAM_WIDTH), row_of(rows, BEAM)),
        (_("Nucleus sampling, {strategy}", strategy=nucleus.strategy.label), nucleus),
    ]
    for template, row in (
        (N_("Closest to real text: {strategy}"), closest(rows)),
        (N_("Most predictable: {strategy}"), most_predictable(rows)),
    ):
        if all(row is not other for title, other in shown):
            shown.append((_(template, strategy=row.strategy.label), row))
    return [*shown, (_("The author"), row_of(rows, HELD_OUT))]
