"""The three exercises: a bigram's sentences, the LSTM against the n-gram, and the ways of decoding."""

import itertools
import math
from collections.abc import Mapping, Sequence

from engine.base.formatting import show_perplexity, significant
from engine.corpus.corpus import Corpus
from engine.decoding.samples import samples
from engine.decoding.settings import PURE_SAMPLING, Request
from engine.kinds import KINDS, NGRAM, is_network, is_recurrent
from engine.lab.compare import ModelRow
from engine.lab.continuing import StrategyRow
from engine.lab.decoding import closest, row_of, steadiest
from engine.lab.report import markdown
from engine.lab.report.advice import TradeOffs
from engine.lab.report.markdown import Part, text
from engine.lab.result import Example, Result, origin_of
from engine.lab.strategy import BEAM, BEAM_WIDTH, GREEDY, HELD_OUT
from engine.library.baselines import level_of
from engine.library.curves import learning_curves
from engine.library.saved import SavedModel
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_SENTENCES, _FOR_CONTRAST, _MOST_WORDS = 10, 5, 40
_ABOUT_BIGRAMS = "A bigram model draws each token by the one before it, and by nothing else."
_ABOUT_BAN = "The row with a ban is for comparison, and is never advised."
_ABOUT_ADD_ONE = (
    "Adding one to every count lets the many pairs that were never seen outvote the few that were, "
    "so most of these tokens come almost at random."
)


def bigram_sentences(models: Sequence[SavedModel], seed: int) -> list[Part]:
    """From the best of the models that is a bigram, or else from one that is counted now."""
    given = min(
        filter(_is_bigram, models), key=lambda model: model.run.valid_perplexity or math.inf, default=None
    )
    if given:
        whose = f"{_ABOUT_BIGRAMS} These are from {given.name}, with no filter."
        sentences = _sentences(given.language_model, given.corpus, _SENTENCES, seed)
        if not (given.corpus and given.run.sizes.get("smoothing") == "add"):
            return [text(whose), sentences]
        contrast = _sentences(_count_bigram(given.corpus), given.corpus, _FOR_CONTRAST, seed)
        return [
            text(f"{whose} {_ABOUT_ADD_ONE}"),
            sentences,
            "### The same counts under Kneser-Ney",
            contrast,
        ]

    corpus = next((model.corpus for model in models if model.corpus), None)
    if corpus is None:
        return ["None of the models is a bigram, or came with a text to count one from."]
    whose = f"These are from a Kneser-Ney bigram of {corpus.summary.name}, counted for this report."
    return [text(f"{_ABOUT_BIGRAMS} {whose}"), _sentences(_count_bigram(corpus), corpus, _SENTENCES, seed)]


def _count_bigram(corpus: Corpus) -> Ngram:
    counts = list(itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), 2))
    bigram, _ = estimate(counts, corpus.vocabulary, "kneser-ney")
    return bigram


def _sentences(bigram: LanguageModel, corpus: Corpus | None, how_many: int, seed: int) -> str:
    codec, copies = bigram.codec, corpus.copies if corpus else None
    other_seed = seed ^ 1  # its last bit flipped, or these would be the comparison's samples again
    request = Request(samples=how_many, max_tokens=_MOST_WORDS * codec.tokens_per_word, seed=other_seed)
    examples = []
    for sample in samples(bigram, codec.encode_prompt(""), PURE_SAMPLING, request):
        written = sample.text if codec.end in sample.ids else f"{sample.text} …"
        examples.append(Example(written, origin_of(sample.ids, copies)))
    return markdown.samples(examples)


def _is_bigram(model: SavedModel) -> bool:
    return isinstance(model.language_model, Ngram) and model.language_model.order == 2


def lstm_against_ngram(
    models: Sequence[SavedModel], comparison: Result[ModelRow], looks: Mapping[str, int]
) -> list[Part]:
    parts: list[Part] = [*_verdict(comparison.rows, comparison.tested_on), *markdown.findings(comparison)]
    by_name = {model.name: model for model in models}
    best_first = [by_name[row.model] for row in comparison.rows]
    for network in best_first:
        if is_network(network.manifest.kind):
            ngram = _ngram_beside(network, best_first)
            level = level_of(ngram.folder, network.folder) if ngram else None
            if curves := learning_curves(network.name, network.run, level, looks):
                parts.append(curves)
    for row in comparison.rows:
        parts += [f"### {text(row.model)}, with no filter", markdown.samples(row.samples)]
    return parts


def _verdict(best_first: Sequence[ModelRow], tested_on: str) -> list[str]:
    """On those two alone, whatever other models lead the table."""
    networks = [row for row in best_first if is_recurrent(row.kind)]
    ngrams = [row for row in best_first if row.kind == NGRAM]
    # A user's own network or counting class stands in where none of ours was named.
    own = [row for row in best_first if row.kind in KINDS and KINDS[row.kind].is_plugin]
    networks += [row for row in own if is_network(row.kind)]
    ngrams += [row for row in own if not is_network(row.kind)]
    network, ngram = next(iter(networks), None), next(iter(ngrams), None)
    if network is None:
        return ["No LSTM was named. Train one with `--model lstm`, and name it too."]
    if ngram is None:
        return ["No n-gram was named. `nextword train` makes one by default; name it too."]
    if not (network.ranked_by and ngram.ranked_by):
        return []  # the comparison says why
    family = "recurrent network" if is_recurrent(network.kind) else "network of your own"
    measure = network.ranked_by.replace("_", " ")
    verdict = (
        f"The best {family}, {network.model}, has {measure} {show_perplexity(network.figure)}, "
        f"against {show_perplexity(ngram.figure)} for {ngram.model}, the best n-gram, on {tested_on}. "
        "Lower is better."
    )
    if network.seconds and ngram.seconds:
        verdict += f" They trained for {significant(network.seconds)} s and {significant(ngram.seconds)} s."
    return [text(verdict)]


def _ngram_beside(network: SavedModel, models: Sequence[SavedModel]) -> SavedModel | None:
    """The first that has the same text, split the same way."""
    ours = network.manifest.corpus
    if ours is None:
        return None
    ngrams = [model for model in models if model.manifest.kind == NGRAM]
    for ngram in ngrams:
        theirs = ngram.manifest.corpus
        if theirs and theirs.split_fingerprint == ours.split_fingerprint:
            return ngram
    return None


def ways_of_decoding(trade_offs: TradeOffs) -> list[Part]:
    """The first model's figures and samples, and then the figures of any other that is recommended."""
    (name, result), *others = trade_offs.items()
    parts: list[Part] = [text(f"Every strategy uses {name}. {_ABOUT_BAN}"), *markdown.findings(result)]
    for heading, row in _to_sample(result.rows).items():
        parts += [f"### {text(heading)}", markdown.samples(row.samples)]
    for name, result in others:
        parts += [f"### The same figures for {text(name)}", *markdown.findings(result)]
    return parts


def _to_sample(rows: Sequence[StrategyRow]) -> dict[str, StrategyRow]:
    """The strategies whose samples are shown, by their headings."""
    nucleus = closest([row for row in rows if row.strategy.family == "top-p"])
    shown = {
        "Greedy": row_of(rows, GREEDY),
        f"Beam search, width {BEAM_WIDTH}": row_of(rows, BEAM),
        f"Nucleus sampling, {nucleus.strategy}": nucleus,
    }
    for title, row in (("Closest to real text", closest(rows)), ("Most predictable", steadiest(rows))):
        if row not in shown.values():
            shown[f"{title}: {row.strategy}"] = row
    return shown | {"The author": row_of(rows, HELD_OUT)}
