"""Which of the book's functions stand behind a topic or a model, and their source.

The source is read as text, so showing a network's code does not import torch.
"""

import ast
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from engine.base.messages import N_, Message, _
from engine.base.syntax import statements_of

if TYPE_CHECKING:
    from engine.library.listing import Listing

BOOK = Path(__file__).parent / "book"


class Topic(Enum):
    """A sampler's setting and a lab's experiment are each a topic, under their own name."""

    # These four depend on the model.
    MODEL = "model"
    TRAINING = "training"
    INSIDE = "inside"
    MEMORY = "memory"

    TOKENS = "tokens"
    COUNTS = "counts"
    SMOOTHING = "smoothing"
    TIMELINE = "timeline"
    GRADIENT = "gradient"
    LSTM = "lstm"
    TRANSFORMER = "transformer"
    GENERATION = "generation"
    BEAM_SEARCH = "beam"
    SURPRISAL = "surprisal"
    PERPLEXITY = "compare"

    TEMPERATURE = "temperature"
    TOP_K = "top_k"
    TOP_P = "top_p"
    MIN_P = "min_p"
    BAN = "ban"
    NO_REPEAT = "no_repeat"
    REPETITION_PENALTY = "repetition_penalty"

    DECODING = "decoding"
    SPARSITY = "sparsity"
    NEURONS = "units"
    TASKS = "tasks"
    REPORT = "report"


@dataclass(frozen=True)
class Excerpt:
    #: Such as `lstm` or `SelfAttention.forward`.
    name: str
    #: Of its chapter, from the root of the source.
    path: str
    chapter: str
    #: Its lines in the chapter, which are numbered from 1.
    lines: range
    #: Its docstring's first paragraph, which is in the catalogue of messages.
    summary: str

    @property
    def translated_summary(self) -> Message | None:
        """None in English, where the code says it already."""
        translated = _(self.summary) if self.summary else None
        return None if translated == self.summary else translated

    @classmethod
    def of(cls, reference: str) -> "Excerpt":
        """`reference` is a chapter and a name in it, such as `attention.SelfAttention.forward`."""
        stem, name = reference.split(".", maxsplit=1)
        chapter = (BOOK / f"{stem}.py").read_text(encoding="utf-8")
        body = statements_of(chapter)
        for part in name.split("."):
            node = {each.name: each for each in body if isinstance(each, ast.FunctionDef | ast.ClassDef)}[
                part
            ]
            body = node.body
        first = min(each.lineno for each in (node, *node.decorator_list))
        summary = " ".join((ast.get_docstring(node) or "").partition("\n\n")[0].split())
        lines = range(first, (node.end_lineno or first) + 1)
        return cls(name, f"engine/book/{stem}.py", chapter, lines, summary)


class Excerpts(NamedTuple):
    #: The one that matters most comes first.
    functions: list[Excerpt]
    #: Where the book has no function for the very thing, this says how near the first one comes.
    caveat: Message | None


def excerpts(topic: Topic, model: "Listing | None" = None) -> Excerpts:
    references, caveat = _entry(topic, model)
    return Excerpts([Excerpt.of(each) for each in dict.fromkeys(references)], _(caveat) if caveat else None)


class _Entry(NamedTuple):
    references: list[str]
    caveat: str = ""


def _in(chapter: str, *names: str) -> list[str]:
    return [f"{chapter}.{name}" for name in names]


_COUNTING = _in("ngram", "count_ngrams", "Counts", "markov_context", "sentence_probability")
_SMOOTHERS = {
    "kneser-ney": _in(
        "smoothing", "kneser_ney", "kneser_ney_weight", "adjusted_counts", "modified_discounts", "lower_order"
    ),
    "witten-bell": _in("smoothing", "witten_bell", "lower_order"),
    "backoff": _in("smoothing", "katz", "katz_weight", "unseen_mass", "katz_discount", "lower_order"),
    "add": _in("smoothing", "add_alpha"),
    "mle": _in("smoothing", "mle", "lower_order"),
}
_EVERY_SMOOTHER = [references[0] for references in _SMOOTHERS.values()]
_NETWORK = _in("network", "Network.forward", "Network.embed", "Network.logits")
_RECURRENT = [*_in("recurrent", "RecurrentNetwork.step", "RecurrentNetwork.run"), *_NETWORK]
_TRANSFORMER = [
    *_in("attention", "attend", "SelfAttention.forward", "causal_mask", "rotate"),
    *_in("transformer", "Layer.forward", "Transformer.run"),
    *_NETWORK,
]
_NETWORKS = {
    "feedforward": ["feedforward.FeedForwardNetwork.run", *_NETWORK],
    "rnn": ["cells.elman", *_RECURRENT],
    "gru": ["cells.gru", *_RECURRENT],
    "lstm": ["cells.lstm", *_RECURRENT],
    "transformer": _TRANSFORMER,
}
_TRAINING = _in("train", "train_step", "batch_loss", "clip_gradient", "random_batch", "train")
_SAMPLING = _in(
    "sampling", "temperature", "top_k", "top_p", "min_p", "greedy", "keep_only", "softmax", "draw"
)
_GENERATION = ["generate.generate", *_in("sampling", "softmax", "draw")]
_PERPLEXITY = _in("perplexity", "perplexity", "cross_entropy", "score", "bits_per_character")

_BANNING = _Entry(
    ["sampling.keep_only", *_SAMPLING], N_("The book has no bans. They cut tokens, as this function does.")
)
_ARPA = _Entry(
    [*_SMOOTHERS["backoff"], *_COUNTING],
    N_("This model was smoothed elsewhere. Its table is read by backing off, as here."),
)
_MIXTURE = _Entry(
    [*_SMOOTHERS["witten-bell"], *_GENERATION],
    N_("The book has no mixtures. One interpolates models as this does two orders."),
)
_PRETRAINED = _Entry(
    _TRANSFORMER, N_("A pretrained model runs its library's code. This is the book's Transformer.")
)
_PLUGIN = _Entry(
    [*_GENERATION, "perplexity.score"],
    N_("This model's code is in its plug-in. This loop can run any model."),
)

_TOPICS = {
    Topic.TOKENS: _Entry(
        _in("tokens", "tokenise", "build_vocabulary", "encode", "decode"),
        N_("The book's tokeniser takes words and punctuation, a sentence to a line."),
    ),
    Topic.COUNTS: _Entry([*_COUNTING, "smoothing.mle"]),
    Topic.TIMELINE: _Entry([*_TRAINING, *_PERPLEXITY]),
    Topic.GRADIENT: _Entry([*_in("cells", "elman", "lstm", "gru"), *_RECURRENT, *_TRAINING]),
    Topic.LSTM: _Entry([*_NETWORKS["lstm"], *_TRAINING]),
    Topic.TRANSFORMER: _Entry([*_TRANSFORMER, *_TRAINING]),
    Topic.GENERATION: _Entry([*_GENERATION, *_SAMPLING]),
    Topic.BEAM_SEARCH: _Entry(
        ["beam.beam_search", "beam.Hypothesis", "sampling.greedy", "generate.generate"]
    ),
    Topic.SURPRISAL: _Entry([*_in("perplexity", "surprisal", "entropy"), *_PERPLEXITY]),
    Topic.PERPLEXITY: _Entry(_PERPLEXITY),
    Topic.TEMPERATURE: _Entry(_SAMPLING),
    Topic.TOP_K: _Entry(["sampling.top_k", *_SAMPLING]),
    Topic.TOP_P: _Entry(["sampling.top_p", *_SAMPLING]),
    Topic.MIN_P: _Entry(["sampling.min_p", *_SAMPLING]),
    Topic.BAN: _BANNING,
    Topic.NO_REPEAT: _BANNING,
    Topic.REPETITION_PENALTY: _Entry(
        _SAMPLING, N_("The book has no penalties. They change the logits, as this function does.")
    ),
    Topic.DECODING: _Entry(["generate.generate", "sampling.greedy", "beam.beam_search", *_SAMPLING]),
    Topic.SPARSITY: _Entry([*_COUNTING, *_EVERY_SMOOTHER]),
    Topic.NEURONS: _Entry(_NETWORKS["lstm"]),
    Topic.TASKS: _Entry([*_TRAINING, *(references[0] for references in _NETWORKS.values())]),
    Topic.REPORT: _Entry([*_PERPLEXITY, "generate.generate", "beam.beam_search", "sampling.top_p"]),
}


def every_excerpt() -> list[Excerpt]:
    """For the translators."""
    groups = [*_SMOOTHERS.values(), *_NETWORKS.values(), *(each.references for each in _TOPICS.values())]
    return [Excerpt.of(each) for each in dict.fromkeys(each for group in groups for each in group)]


def _entry(topic: Topic, model: "Listing | None") -> _Entry:
    kind = model.kind if model else None
    own = _model_entry(model)
    match topic:
        case Topic.MODEL:
            return own._replace(references=[*own.references, *_GENERATION])
        case Topic.TRAINING if model and _learns_in_steps(model):
            return _Entry([*_TRAINING, *_NETWORKS.get(kind or "", []), *_PERPLEXITY])
        case Topic.TRAINING if kind == "ngram" and not own.caveat:
            return _Entry([_COUNTING[0], *own.references, *_PERPLEXITY])
        case Topic.MEMORY if kind == "ngram":
            return _Entry(["ngram.markov_context", *_COUNTING])
        case Topic.SMOOTHING if kind == "ngram":
            return own._replace(references=[*own.references, *_EVERY_SMOOTHER])
        case Topic.SMOOTHING:
            return _Entry(_EVERY_SMOOTHER)
        case Topic.INSIDE | Topic.NEURONS if kind in _NETWORKS or kind == "pretrained":
            return own
        case Topic.INSIDE:
            return _TOPICS[Topic.NEURONS]
    return _TOPICS.get(topic, own)


def _model_entry(model: "Listing | None") -> _Entry:
    """How the model predicts the next token."""
    if model is None or model.manifest is None:
        return _Entry(_GENERATION)
    if model.manifest.is_plugin:
        return _PLUGIN
    if model.kind == "ngram":
        smoothing = str((model.manifest.training or {}).get("smoothing"))
        return _Entry([*_SMOOTHERS[smoothing], *_COUNTING]) if smoothing in _SMOOTHERS else _ARPA
    others = {"mixture": _MIXTURE, "pretrained": _PRETRAINED}
    return others.get(model.manifest.kind, _Entry(_NETWORKS.get(model.manifest.kind, _GENERATION)))


def _learns_in_steps(model: "Listing") -> bool:
    from engine.kinds import is_network  # it needs NumPy, which the app's first frame does without

    return is_network(model.kind)
