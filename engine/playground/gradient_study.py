"""The networks of the present text, and the measuring of their gradients along a sentence.

A study is made on the session's thread. It loads networks of its own, so any one thread may then measure.
What needs torch is imported there, since that takes seconds.
"""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import accumulate
from operator import mul
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from engine.base.errors import EXPECTED, UserError, describe
from engine.base.messages import _
from engine.base.notes import Note
from engine.corpus.codec import Encoded
from engine.corpus.vocabulary import Vocabulary
from engine.kinds import KIND_LABELS, TRANSFORMER, check_room_for_torch, is_recurrent
from engine.library.listing import rivals_of, with_checkpoints
from engine.model import Model
from engine.playground.gradient_sentences import MOST_TOKENS, Sentence, sentence_from, sentences_of
from engine.playground.gradients import ELMAN, GATED, SHOWN_KINDS, Fading, Gradients, Network, Window
from engine.playground.session import Session
from engine.playground.tree import text_of

if TYPE_CHECKING:
    from engine.models.neural.model import NetworkModel

#: The two that the lesson contrasts. Where the text has none that is trained, an untrained one stands in.
_CONTRASTED = (ELMAN, "lstm")
_FAMILIES = ((ELMAN,), GATED, ("transformer", "feedforward"))
_LEAST_OWN = 12  # tokens of the user's own text; with fewer, a sentence of the corpus shows more
_UNTRAINED_WIDTH, _UNTRAINED_EMBEDDING = 128, 64


class GradientStudy:
    def __init__(self, session: Session) -> None:
        self._workspace, self._in_use = session.workspace, session.model.name
        listings = with_checkpoints(self._workspace.models(), [self._in_use])
        self._perplexities = {each.name: each.run.valid_perplexity for each in listings}
        usable = {each.name: each.kind for each in listings if each.usable}
        reference = _reference(
            session, [name for name in rivals_of(self._in_use, listings) if name in usable]
        )
        self._vocabulary = cast(Vocabulary, reference.codec)
        self._loaded: dict[Network, NetworkModel[Any]] = {}

        # Models of one corpus have its tokens, so their rows can be set one over another.
        names = rivals_of(reference.name, listings) if reference.corpus else [reference.name]
        trained = [Network(name, kind) for kind in SHOWN_KINDS for name in names if usable.get(name) == kind]
        untrained = [
            Network(_("untrained {kind}", kind=_(KIND_LABELS[kind])), kind, is_trained=False)
            for kind in _CONTRASTED
        ]
        #: All that can be shown, in the order of their rows: by kind, and the oldest first.
        self.networks = sorted([*untrained, *trained], key=lambda each: SHOWN_KINDS.index(each.kind))
        #: The text before the cursor, if it is long enough, and then sentences of the corpus.
        self.sentences = [
            *self._before_cursor(session, _LEAST_OWN if reference.corpus else 0),
            *(sentences_of(reference.corpus) if reference.corpus else ()),
        ]

    @property
    def usual_networks(self) -> tuple[Network, ...]:
        """One of each family: the one in use, or else the best, and an LSTM or a Transformer first."""

        def merit(network: Network) -> tuple[float, ...]:
            is_usual_kind = network.kind in ("lstm", "transformer")
            perplexity = self._perplexities.get(network.name) or math.inf
            return network.name == self._in_use, network.is_trained, is_usual_kind, -perplexity

        families = ([each for each in self.networks if each.kind in kinds] for kinds in _FAMILIES)
        return tuple(max(reversed(family), key=merit) for family in families if family)

    def named(self, names: Collection[str]) -> tuple[Network, ...]:
        return tuple(each for each in self.networks if each.name in names)

    def read(self, text: str) -> tuple[Sentence, list[Note]]:
        """A sentence of the user's own, and how it was read."""
        encoded = self._vocabulary.encode_prompt(text)
        return sentence_from(encoded, self._vocabulary, _("your sentence")), encoded.prompt_notes()

    def measure(self, networks: Sequence[Network], sentence: Sentence, target: int) -> Gradients:
        """A network that cannot be measured has a problem in its row, and hides no other."""
        fadings = []
        for network, label in zip(networks, labels_of(networks), strict=True):
            try:
                fadings.append(self._fading(network, label, sentence, target))
            except EXPECTED as error:
                fadings.append(Fading(network, label, problem=describe(error).text))
        return Gradients(sentence, target, tuple(fadings))

    def _before_cursor(self, session: Session, fewest: int) -> list[Sentence]:
        nodes = session.tree.path[: session.tree.cursor][-MOST_TOKENS:]
        if session.model.codec.fingerprint == self._vocabulary.fingerprint:
            ids, known = np.array([node.token for node in nodes]), [not node.is_unknown for node in nodes]
            spellings = {position: node.spelling for position, node in enumerate(nodes) if node.spelling}
            text = Encoded(ids, np.array(known), spellings)
        else:
            text = self._vocabulary.encode_prompt(text_of(nodes))
        try:
            sentence = sentence_from(text, self._vocabulary, _("the text before the cursor"))
        except UserError:
            return []
        return [sentence] if len(sentence.ids) >= fewest else []

    def _fading(self, network: Network, label: str, sentence: Sentence, target: int) -> Fading:
        model = self._model(network)
        from engine.models.neural.gradient import at_keys_and_values, steps_back

        ids = sentence.ids
        if model.codec.fingerprint != self._vocabulary.fingerprint:
            ids = tuple(model.codec.translate(sentence.tokens).ids.tolist())
        window = np.array([model.codec.end, *ids[: target + 1]])  # a network begins from the end token
        if is_recurrent(network.kind):
            factors, gates = (
                tuple(each[: target - 1].tolist()) for each in steps_back(model.network, window)
            )
            if factors and np.isfinite(factors).all():
                return Fading(network, label, tuple(accumulate(factors, mul, initial=1.0)), factors, gates)
        else:
            if network.kind == TRANSFORMER:
                sizes = at_keys_and_values(model.network, window)[:target]
            else:
                sizes = model.gradient_norms(window[None])[:target]
            if np.isfinite(sizes).all() and sizes[0] > 0:
                sight = Window(model.network.config.context_length, model.receptive_field or target)
                return Fading(network, label, tuple((sizes / sizes[0]).tolist()), window=sight)
        raise UserError(
            _(
                "{model} has no gradient here that can be measured: it is 0, infinite or not a number.",
                model=network.name,
            )
        )

    def _model(self, network: Network) -> "NetworkModel[Any]":
        if network not in self._loaded:
            if network.is_trained:
                model = self._workspace.load(network.name).language_model
                self._loaded[network] = cast("NetworkModel[Any]", model)
            else:
                self._loaded[network] = _untrained(network.kind, self._vocabulary)
        return self._loaded[network]


def labels_of(networks: Sequence[Network]) -> list[str]:
    """A trained network goes by its kind, unless another has that too."""
    trained = Counter(each.kind for each in networks if each.is_trained)
    return [
        _(KIND_LABELS[each.kind]) if each.is_trained and trained[each.kind] == 1 else each.name
        for each in networks
    ]


def _reference(session: Session, rivals: Sequence[str]) -> Model:
    """Whose tokens and corpus are used: the model in use, unless it has neither corpus nor gradient."""
    model = session.model
    if model.corpus or model.manifest.kind in SHOWN_KINDS:
        return model
    if others := [name for name in rivals if name != model.name]:
        return session.workspace.load(others[0])
    raise UserError(
        _("{model} has no gradient to show, and no text to train a network on.", model=model.name),
        _("Open a text first."),
    )


def _untrained(cell: str, vocabulary: Vocabulary) -> "NetworkModel[Any]":
    """With random weights. Some of an LSTM's forget gates are open, as when it starts on a long text."""
    check_room_for_torch()
    from engine.book.recurrent import RecurrentConfig
    from engine.models.neural.recurrent import RecurrentModel
    from engine.models.neural.tensors import seeded
    from engine.training.tuned.tricks import lengthen_memories

    config = RecurrentConfig(
        cell=cell,
        vocabulary_size=len(vocabulary.tokens),
        embedding_size=_UNTRAINED_EMBEDDING,
        width=_UNTRAINED_WIDTH,
    )
    with seeded(0):
        network = RecurrentModel.network_class(config)
        lengthen_memories(network)
    return RecurrentModel(vocabulary, network)
