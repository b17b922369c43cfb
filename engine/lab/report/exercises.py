"""The three exercises: a bigram's sentences, the LSTM against the n-gram, and the ways of decoding."""

import itertools
from collections.abc import Mapping, Sequence

from engine.corpus.corpus import Corpus
from engine.decoding.samples import samples
from engine.decoding.settings import PURE_SAMPLING, Request
from engine.kinds import NGRAM, is_network, is_recurrent
from engine.lab.compare import ModelRow
from engine.lab.continuing import StrategyRow
from engine.lab.decoding import closest, row_of, steadiest
from engine.lab.report import markdown
from engine.lab.report.advice import TradeOffs
from engine.lab.report.markdown import Part, text
from engine.lab.result import Example, Result, origin_of
from engine.lab.strategy import GREEDY, HELD_OUT
from engine.library.baselines import level_of
from engine.library.curves import learning_curves
from engine.library.saved import SavedModel
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_SENTENCES, _MOST_WORDS = 10, 40
_ABOUT_BIGRAMS = (
    "A bigram model draws each token by the one before it, and by nothing else. "
    "So each pair may read well while the whole does not."
)


def bigram_sentences(models: Sequence[SavedModel], seed: int) -> list[Part]:
    """From the first of the models that is a bigram, or else from one that is counted now."""
    bigram: LanguageModel
    corpus: Corpus | None
    if given := next(filter(_is_bigram, models), None):
        bigram, corpus = given.language_model, given.corpus
        whose = f"These are from {given.name}"
    elif corpus := next((model.corpus for model in models if model.corpus), None):
        counts = list(itertools.islice(count(corpus.train, len(corpus.vocabulary.tokens)), 2))
        bigram, _ = estimate(counts, corpus.vocabulary, "kneser-ney")
        whose = f"These are from a Kneser-Ney bigram of {corpus.summary.name}, counted for this report"
    else:
        return ["None of the models is a bigram, or came with a text to count one from."]

    request = Request(samples=_SENTENCES, max_tokens=_MOST_WORDS * bigram.codec.tokens_per_word, seed=seed)
    drawn = samples(bigram, bigram.codec.encode_prompt(""), PURE_SAMPLING, request)
    copies = corpus.copies if corpus else None
    examples = [Example(sample.text, origin_of(sample.ids, copies)) for sample in drawn]
    return [text(f"{_ABOUT_BIGRAMS} {whose}, with no filter."), markdown.samples(examples)]


def _is_bigram(model: SavedModel) -> bool:
    return isinstance(model.language_model, Ngram) and model.language_model.order == 2


def lstm_against_ngram(
    models: Sequence[SavedModel], comparison: Result[ModelRow], looks: Mapping[str, int]
) -> list[Part]:
    parts: list[Part] = []
    kinds = [model.manifest.kind for model in models]
    if not any(map(is_recurrent, kinds)):
        parts.append("No LSTM was named. Train one with `--model lstm`, and name it too.")
    if NGRAM not in kinds:
        parts.append("No n-gram was named. `nextword train` makes one by default; name it too.")
    parts += markdown.findings(comparison)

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


def _ngram_beside(network: SavedModel, models: Sequence[SavedModel]) -> SavedModel | None:
    """The first that has the same text, split the same way."""
    ours = network.manifest.corpus
    for model in models:
        theirs = model.manifest.corpus
        if (
            model.manifest.kind == NGRAM
            and ours
            and theirs
            and ours.split_fingerprint == theirs.split_fingerprint
        ):
            return model
    return None


def ways_of_decoding(trade_offs: TradeOffs) -> list[Part]:
    """The first model's figures and samples, and then the figures of any other that is recommended."""
    (name, result), *others = trade_offs.items()
    parts: list[Part] = [text(f"Every strategy uses {name}."), *markdown.findings(result)]
    for heading, row in _to_sample(result.rows).items():
        parts += [f"### {text(heading)}", markdown.samples(row.samples)]
    for name, result in others:
        parts += [f"### The same figures for {text(name)}", *markdown.findings(result)]
    return parts


def _to_sample(rows: Sequence[StrategyRow]) -> dict[str, StrategyRow]:
    """The strategies whose samples are shown, by their headings."""
    beam = next(row for row in rows if row.strategy.family == "beam")
    nucleus = closest([row for row in rows if row.strategy.family == "top-p"])
    shown = {
        "Greedy": row_of(rows, GREEDY),
        f"Beam search, width {beam.strategy.beam}": beam,
        f"Nucleus sampling, {nucleus.strategy}": nucleus,
    }
    for title, row in (("Closest to real text", closest(rows)), ("Most predictable", steadiest(rows))):
        if row not in shown.values():
            shown[f"{title}: {row.strategy}"] = row
    return shown | {"The author": row_of(rows, HELD_OUT)}
