"""A mixture is a linear interpolation of models that share a vocabulary: P(w) = Σₖ weightₖ × Pₖ(w)."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors, log, prefixed, within
from engine.base.messages import _
from engine.base.progress import Progress, portion, silent
from engine.corpus.tokenisers.base import UNKNOWN
from engine.corpus.vocabulary import Vocabulary
from engine.models.cache import Cache, Encoder
from engine.models.explanation import Account, Explanation, ExplanationRow
from engine.models.protocol import LanguageModel, State
from engine.models.stored import Stored

#: The state of each component.
States = tuple[State, ...]


class Component(NamedTuple):
    name: str
    model: LanguageModel


def interpolate(log_probs: Floats, weights: Floats) -> Floats:
    """log Σ weight · probability, where the first axis is that of the components."""
    weighted_sum = np.einsum("k,k...->...", weights, np.exp(log_probs))
    return log(weighted_sum)


class Mixture(LanguageModel):
    def __init__(self, components: Sequence[Component], weights: Sequence[float]) -> None:
        self.components = list(components)
        self.weights = np.array(weights)
        self._models = [component.model for component in components]
        self.codec = self._models[0].codec
        self.rereads_context = any(model.rereads_context for model in self._models)
        self.predicts_slowly = any(model.predicts_slowly for model in self._models)

    @property
    def parameters(self) -> int:
        return sum(model.parameters for model in self._models) + len(self.weights)

    def named_weights(self) -> dict[str, float]:
        names = [component.name for component in self.components]
        return dict(zip(names, self.weights.tolist(), strict=True))

    def reweighted(self, name: str, weight: float) -> "Mixture":
        """With this weight for one component. The others share the rest as before, or else evenly."""
        is_named = np.array([component.name == name for component in self.components])
        others = np.where(is_named, 0, self.weights)
        if not others.any():
            others = np.where(is_named, 0, 1.0)
        weights = np.where(is_named, weight, (1 - weight) * others / others.sum())
        return Mixture(self.components, weights.tolist())

    def start(self) -> States:
        return tuple(model.start() for model in self._models)

    def blank(self) -> States:
        return tuple(model.blank() for model in self._models)

    def read(self, ids: Sequence[int]) -> States:
        return tuple(model.read(ids) for model in self._models)

    def advance(self, states: Sequence[States], tokens: Sequence[int]) -> list[States]:
        by_component = []
        for k, model in enumerate(self._models):
            by_component.append(model.advance([state[k] for state in states], tokens))
        return list(zip(*by_component, strict=True))

    def log_probs(self, states: Sequence[States]) -> Floats:
        return interpolate(self._own_log_probs(states), self.weights)

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        scores = [
            model.score(ids, reset=reset, progress=portion(progress, k, len(self._models)))
            for k, model in enumerate(self._models)
        ]
        return interpolate(np.stack(scores), self.weights)

    def score_apart(self, ids: Ids, starts: Ids) -> Floats:
        return interpolate(np.stack([model.score_apart(ids, starts) for model in self._models]), self.weights)

    def score_last(self, windows: Ids) -> Floats:
        return interpolate(np.stack([model.score_last(windows) for model in self._models]), self.weights)

    def evidence(self, state: States, tokens: Sequence[int]) -> list[str]:
        """Each component's share of each candidate's probability."""
        own_probs = np.exp(self._own_log_probs([state])[:, 0, list(tokens)]).T  # (tokens, components)
        amounts = self.weights * own_probs
        shares = amounts / amounts.sum(axis=1, keepdims=True).clip(min=1e-300)
        names = self._short_names()
        return [
            " ".join(f"{name}{share:5.0%}" for name, share in zip(names, row, strict=True)) for row in shares
        ]

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        own_probs = np.exp(self._own_log_probs([self.read(context)])[:, 0, token]).tolist()
        rows = tuple(
            ExplanationRow(name, f"{prob:.2%}", weight, weight * prob)
            for (name, weight), prob in zip(self.named_weights().items(), own_probs, strict=True)
        )
        about = _("Each part gives its own probability, times its weight in the mixture.")
        headings = _("part"), _("on its own"), _("weight"), _("adds")
        total = sum(row.amount for row in rows)
        explanations: list[Account] = [Explanation(_("Each part's share"), about, headings, rows, total)]
        for name, model in self.components:
            for inner in model.explain(context, token):
                explanations.append(
                    replace(inner, title=_("{model}: {title}", model=name, title=inner.title))
                )
        return explanations

    def save(self) -> tuple[dict[str, Any], Tensors]:
        headers = []
        tensors: Tensors = {}
        for k, (name, model) in enumerate(self.components):
            header, arrays = model.save()
            if isinstance(model, Cache):
                header["encoder"] = self._models.index(model.encoder) if model.encoder else None
            headers.append({"name": name, "weight": float(self.weights[k]), **header})
            tensors |= prefixed(f"{k}/", arrays)
        return {"type": "mixture", "parts": headers}, tensors

    @classmethod
    def restore(cls, stored: Stored, restore_any: Callable[[Stored], LanguageModel]) -> "Mixture":
        vocabulary, headers = stored.vocabulary, stored.header["parts"]
        components: list[Component] = []
        for k, header in enumerate(headers):
            if header["type"] == Cache.STORED_AS:
                encoder = _encoder(components, header["encoder"])
                model: LanguageModel = Cache(vocabulary, encoder, header["window"], header["sharpness"])
            else:
                own = Vocabulary.from_json(header["vocabulary"]) if "vocabulary" in header else vocabulary
                model = restore_any(Stored(stored.folder, header, within(f"{k}/", stored.tensors), own))
                if own is not vocabulary:
                    model = Widened(model, vocabulary)
            components.append(Component(header["name"], model))
        return cls(components, [header["weight"] for header in headers])

    def _own_log_probs(self, states: Sequence[States]) -> Floats:
        """(components, states, V)"""
        return np.stack(
            [model.log_probs([state[k] for state in states]) for k, model in enumerate(self._models)]
        )

    def _short_names(self) -> list[str]:
        """Such as "lstm" for "alice-lstm", if those tell the components apart."""
        names = [component.name for component in self.components]
        endings = [name.rsplit("-", 1)[-1] for name in names]
        if len(set(endings)) < len(endings) or any(ending.isdigit() for ending in endings):
            return names
        return endings


class Widened(LanguageModel):
    """A model in a vocabulary that is wider than its own, so that it mixes with a model of another text.

    It reads a word that it lacks as a prompt would be read: as a lookalike, or else as <unk>. Its probability
    for <unk> is shared evenly between the words that it lacks and <unk> itself, so all still sum to 1.
    """

    codec: Vocabulary

    def __init__(self, model: LanguageModel, codec: Vocabulary) -> None:
        assert isinstance(model.codec, Vocabulary)
        self.model, self.codec, self._own_vocabulary = model, codec, model.codec
        self.rereads_context, self.predicts_slowly = model.rereads_context, model.predicts_slowly
        #: For each token of the wider vocabulary: the model's own id for it, and what it reads it as.
        self._own_id = model.codec.ids_of(codec.tokens)
        self._read_as = model.codec.nearest_ids(codec.tokens)
        shares_unknown = self._own_id == UNKNOWN
        self._log_share = np.where(shares_unknown, -math.log(np.count_nonzero(shares_unknown)), 0)

    @property
    def parameters(self) -> int:
        return self.model.parameters

    def start(self) -> State:
        return self.model.start()

    def blank(self) -> State:
        return self.model.blank()

    def read(self, ids: Sequence[int]) -> State:
        return self.model.read(self._as_read(ids))

    def advance(self, states: Sequence[State], tokens: Sequence[int]) -> list[State]:
        return self.model.advance(states, self._as_read(tokens))

    def log_probs(self, states: Sequence[State]) -> Floats:
        log_probs: Floats = self.model.log_probs(states)[:, self._own_id] + self._log_share
        return log_probs

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        own_ids = self._own_id[ids]
        if (own_ids != self._read_as[ids]).any():  # a token is predicted as one thing, and read as another
            return super().score(ids, reset=reset, progress=progress)
        scores: Floats = self.model.score(own_ids, reset=reset, progress=progress) + self._log_share[ids]
        return scores

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        """The model has nothing to say of a token that it lacks."""
        if self._own_id[token] == UNKNOWN:
            return []
        return self.model.explain(self._as_read(context), int(self._own_id[token]))

    def save(self) -> tuple[dict[str, Any], Tensors]:
        header, tensors = self.model.save()
        return header | {"vocabulary": self._own_vocabulary.to_json()}, tensors

    def _as_read(self, ids: Sequence[int]) -> list[int]:
        own_ids: list[int] = self._read_as[list(ids)].tolist()
        return own_ids


def component_headers(header: dict[str, Any]) -> list[dict[str, Any]]:
    """Of the models that some stored weights hold within them. A cache does not count as one."""
    return [part for part in header.get("parts", ()) if part["type"] != Cache.STORED_AS]


def _encoder(components: Sequence[Component], index: int | None) -> Encoder | None:
    if index is None:
        return None
    model = components[index].model
    if not isinstance(model, Encoder):
        raise ValueError("the cache's encoder is no network")
    return model
