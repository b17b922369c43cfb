"""The report's three exercises: a bigram's sentences, the LSTM against the n-gram, and decoding."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from engine.base.formatting import show_perplexity, significant
from engine.base.messages import N_, Message, _, sentences
from engine.base.wrapping import cell_width
from engine.corpus.corpus import Corpus
from engine.decoding.samples import samples
from engine.decoding.settings import PURE_SAMPLING, Request
from engine.kinds import KINDS, NGRAM, is_network, is_recurrent
from engine.lab.compare import ModelRow
from engine.lab.decoding import closest, describe_beam_length, most_predictable, row_of
from engine.lab.report.parts import (
    Answer,
    Continuations,
    Emphasised,
    Figure,
    Heading,
    Metrics,
    Paragraph,
    Part,
    Samples,
    figures,
    notes,
)
from engine.lab.result import Example, Result, origin_of
from engine.lab.strategies import BEAM, GREEDY, HELD_OUT, Family, StrategyRow
from engine.library.curves import learning_curves, measure_baseline
from engine.library.saved import SavedModel
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel

_SENTENCES, _FOR_CONTRAST, _MOST_WORDS = 10, 3, 40
_SAMPLES_OF_A_MODEL, _PROMPTS, _MOST_MODELS, _MOST_WARNINGS = 4, 3, 8, 4
_LONGEST_SAMPLE, _LONGEST_CONTINUATION = 100, 84  # cells

_QUESTIONS = {
    1: N_(
        "Quote the sentence that reads best, and one that breaks down. "
        "Over how many tokens does each make sense? "
        "Which faults come from the smoothing, and which from seeing only one token?"
    ),
    2: N_(
        "Which model has the lower perplexity, and what does that number mean? "
        "Do the samples bear it out? Point to something that one model does and the other cannot."
    ),
    3: N_(
        "Beam search finds text that is more probable than the author's. Does it read better? "
        "Use the table to say what each strategy gains in quality and loses in diversity, "
        "and which you would use for what."
    ),
}


def question(exercise: int) -> list[Part]:
    words = _("Question")
    return [
        Heading(3, Message(f"Q{exercise}. {words}")),
        Paragraph(_(_QUESTIONS[exercise])),
        Answer(exercise),
    ]


def _shortened(example: Example, cells: int) -> Example:
    """At a space, if one is near."""
    text = example.text.rstrip()
    if cell_width(text) <= cells:
        return example
    while cell_width(text := text[:cells]) > cells:
        text = text[:-1]
    whole_words = text.rpartition(" ")[0]
    return Example(f"{whole_words if 2 * len(whole_words) > len(text) else text} …", example.origin)


def _in_brief(result: Result[Any], titles: Sequence[str], rows: Sequence[Any]) -> Metrics:
    columns = [column for column in result.columns if column.is_label or column.title in titles]
    return Metrics(replace(result, columns=columns, rows=rows))


# 1. Ten sentences from a bigram


def bigram_sentences(models: Sequence[SavedModel], seed: int) -> list[Part]:
    """From the student's own bigram, or the best that was named, or else one that is counted now."""
    about = sentences(
        _("A bigram model draws each token by the one before it, and by nothing else."),
        _("Each sample is marked as new, or as copied from the training text."),
    )
    given = min(
        filter(_is_bigram, models),
        key=lambda model: (not model.manifest.is_plugin, model.run.valid_perplexity or math.inf),
        default=None,
    )
    if given:
        about = sentences(about, _("These are from {model}, with no filter.", model=given.name))
        drawn = _draw(given.language_model, given.corpus, _SENTENCES, seed)
        is_add_one = given.run.sizes.get("smoothing") == "add"
        if not (given.corpus and (is_add_one or given.manifest.is_plugin)):
            return [Paragraph(about), drawn]
        about_add_one = _(
            "Adding one to every count lets the many bigrams that were never seen outvote the few that were, "
            "so most of these tokens come almost at random."
        )
        about_alpha = _(
            "If they read as random words, look to the smoothing: "
            "a large alpha lets the many bigrams that were never seen outvote the few that were."
        )
        return [
            Paragraph(sentences(about, about_add_one if is_add_one else about_alpha)),
            drawn,
            Heading(3, _("The same counts under Kneser-Ney")),
            Paragraph(_("This smoothing gives unseen bigrams far less, so it shows what a bigram can do.")),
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
        examples.append(_shortened(Example(generated, origin_of(sample.ids, copies)), _LONGEST_SAMPLE))
    return Samples(examples)


def _is_bigram(model: SavedModel) -> bool:
    if model.manifest.is_plugin:
        return "bigram" in model.manifest.kind.lower() and not is_network(model.manifest.kind)
    return isinstance(model.language_model, Ngram) and model.language_model.order == 2


# 2. The LSTM against the n-gram


def lstm_against_ngram(
    models: Sequence[SavedModel], comparison: Result[ModelRow], looks: Mapping[str, int]
) -> list[Part]:
    """Of the many models that may be compared, it follows two."""
    best_first = comparison.rows
    network, ngram = _contestants(best_first)
    followed = [row for row in (network, ngram) if row]
    followed += [row for row in best_first if row not in followed][: 2 - len(followed)]
    tabled = [row for place, row in enumerate(best_first) if place < _MOST_MODELS or row in followed]
    parts: list[Part] = [
        *_head_to_head(network, ngram, comparison.tested_on),
        Paragraph(comparison.conclusion),
        _in_brief(comparison, [_("perplexity"), _("bits/char"), _("unknown"), _("trained, s")], tabled),
        *figures(comparison),
        *notes(comparison.warnings[:_MOST_WARNINGS]),
    ]
    by_name = {model.name: model for model in models}
    for row in followed:
        if is_network(row.kind):
            parts += _curves_of(by_name[row.model], [by_name[each.model] for each in best_first], looks)
    for row in followed:
        examples = [_shortened(each, _LONGEST_SAMPLE) for each in (row.samples or ())[:_SAMPLES_OF_A_MODEL]]
        parts += [Heading(3, _("{model}, with no filter", model=row.model)), Samples(examples)]
    return parts


def _curves_of(network: SavedModel, best_first: Sequence[SavedModel], looks: Mapping[str, int]) -> list[Part]:
    ngram = _ngram_beside(network, best_first)
    baseline = measure_baseline(ngram.folder, network.folder) if ngram else None
    curves = learning_curves(network.name, network.run, baseline, looks)
    return [Figure(curves)] if curves else []


def _contestants(best_first: Sequence[ModelRow]) -> tuple[ModelRow | None, ModelRow | None]:
    """A network and an n-gram, whatever other models lead the table. The student's own come first."""
    own = [row for row in best_first if _is_own(row)]
    networks = [
        *(row for row in own if is_network(row.kind)),
        *(row for row in best_first if is_recurrent(row.kind)),
    ]
    ngrams = [
        *(row for row in own if not is_network(row.kind)),
        *(row for row in best_first if row.kind == NGRAM),
    ]
    return next(iter(networks), None), next(iter(ngrams), None)


def _is_own(row: ModelRow) -> bool:
    return row.kind in KINDS and KINDS[row.kind].is_plugin


def _head_to_head(network: ModelRow | None, ngram: ModelRow | None, tested_on: str) -> list[Part]:
    if network is None:
        # Translators: this is Markdown.
        return [Emphasised(N_("No LSTM was named. Train one with `--model lstm`, and name it too."))]
    if ngram is None:
        # Translators: this is Markdown.
        return [Emphasised(N_("No n-gram was named. `nextword train` makes one by default; name it too."))]
    if not (network.ranked_by and ngram.ranked_by):
        return []  # the comparison says why

    if _is_own(network) and _is_own(ngram):
        contestants = N_("Your own network is {network}, and your own n-gram is {ngram}.")
    elif _is_own(ngram):
        contestants = N_("The best recurrent network is {network}, and your own n-gram is {ngram}.")
    elif not _is_own(network):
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


def decoding_strategies(result: Result[StrategyRow]) -> list[Part]:
    """The exercise's three strategies and those that are recommended, beside the author."""
    rows = result.rows
    nucleus = closest([row for row in rows if row.strategy.family is Family.TOP_P])
    sampled = [row_of(rows, GREEDY), row_of(rows, BEAM), nucleus, row_of(rows, HELD_OUT)]
    chosen = [*sampled, closest(rows), most_predictable(rows)]
    tabled = [row for row in rows if row in chosen]
    return [
        Paragraph(sentences(_("Every strategy uses {model}.", model=rows[0].model), _degeneration(rows))),
        _in_brief(result, [_("perplexity"), _("self-BLEU"), _("distinct"), _("loops")], tabled),
        *figures(result),
        *notes([*result.warnings, *result.details]),
        Heading(3, _("How each goes on from a prompt")),
        *_continuations(sampled),
    ]


def _degeneration(rows: Sequence[StrategyRow]) -> Message:
    loops = _(
        "{greedy:.0%} of greedy samples end in a loop and {beam:.0%} of beam search's, "
        "against {real:.0%} of the author's.",
        greedy=row_of(rows, GREEDY).repetition,
        beam=row_of(rows, BEAM).repetition,
        real=row_of(rows, HELD_OUT).repetition,
    )
    return sentences(loops, describe_beam_length(rows))


def _continuations(rows: Sequence[StrategyRow]) -> list[Part]:
    """Every row has samples of the same prompts, in the same order."""
    names = [_("the author") if row.strategy == HELD_OUT else row.strategy.label for row in rows]
    by_prompt = itertools.islice(zip(*(row.samples or () for row in rows), strict=False), _PROMPTS)
    return [
        Continuations(
            examples[0].prompt or "",
            {
                name: _shortened(each, _LONGEST_CONTINUATION)
                for name, each in zip(names, examples, strict=True)
            },
        )
        for examples in by_prompt
    ]
