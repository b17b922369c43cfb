"""A weighted average of models that share a vocabulary: P(w) = Σ weight(k) · P(k)(w)."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from engine.arrays import Floats, Ids, Tensors, log, prefixed
from engine.models.cache import Cache
from engine.models.protocol import Explanation, LanguageModel, Reason, State
from engine.progress import Progress, portion, silent


class Part(NamedTuple):
    name: str
    model: LanguageModel


class Mixture(LanguageModel):
    def __init__(self, parts: Sequence[Part], weights: Sequence[float]) -> None:
        self.parts, self.weights = list(parts), np.array(weights)
        self._models = [part.model for part in parts]
        self.codec = self._models[0].codec

    @property
    def parameters(self) -> int:
        return sum(model.parameters for model in self._models) + len(self.parts)

    def start(self) -> State:
        return tuple(model.start() for model in self._models)

    def blank(self) -> State:
        return tuple(model.blank() for model in self._models)

    def read(self, ids: Sequence[int]) -> State:
        return tuple(model.read(ids) for model in self._models)

    def advance(self, states: Sequence[State], tokens: Sequence[int]) -> list[State]:
        moved = (m.advance([s[k] for s in states], tokens) for k, m in enumerate(self._models))
        return list(zip(*moved, strict=True))

    def log_probs(self, states: Sequence[State]) -> Floats:
        return blend(self._each(states), self.weights)

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        each = [
            model.score(ids, reset=reset, progress=portion(progress, k, len(self._models)))
            for k, model in enumerate(self._models)
        ]
        return blend(np.stack(each), self.weights)

    def evidence(self, state: State, tokens: Sequence[int]) -> list[str]:
        """Each part's share of each candidate's probability."""
        amounts = self.weights * np.exp(self._each([state])[:, 0, list(tokens)]).T
        shares = amounts / amounts.sum(axis=1, keepdims=True).clip(min=1e-300)
        names = [part.name.rsplit("-", 1)[-1] for part in self.parts]
        if len(set(names)) < len(names) or any(name.isdigit() for name in names):
            names = [part.name for part in self.parts]
        return [" ".join(f"{n}{s:5.0%}" for n, s in zip(names, row, strict=True)) for row in shares]

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        probs = np.exp(self._each([self.read(context)])[:, 0, token]).tolist()
        reasons = tuple(
            Reason(part.name, f"{prob:.2%}", weight, weight * prob)
            for part, weight, prob in zip(self.parts, self.weights.tolist(), probs, strict=True)
        )
        about = "Each part gives its own probability, times its weight in the mixture."
        headings, total = ("part", "on its own", "weight", "adds"), sum(r.amount for r in reasons)
        inner = [
            replace(explanation, title=f"{name}: {explanation.title.lower()}")
            for name, model in self.parts
            for explanation in model.explain(context, token)
        ]
        return [Explanation("Each part's share", about, headings, reasons, total), *inner]

    def save(self) -> tuple[dict[str, Any], Tensors]:
        headers, tensors = [], Tensors()
        for k, (name, model) in enumerate(self.parts):
            header, arrays = model.save()
            if isinstance(model, Cache):
                header["encoder"] = self._models.index(model.encoder) if model.encoder else None
            headers.append({"name": name, "weight": float(self.weights[k]), **header})
            tensors |= prefixed(f"{k}/", arrays)
        return {"type": "mixture", "parts": headers}, tensors

    def _each(self, states: Sequence[State]) -> Floats:
        """(parts, states, V)"""
        return np.stack([m.log_probs([s[k] for s in states]) for k, m in enumerate(self._models)])


def blend(log_probs: Floats, weights: Floats) -> Floats:
    """log Σ weight · probability, over the first axis."""
    return log(np.einsum("k,k...->...", weights, np.exp(log_probs)))


def fit_weights(log_probs: Floats) -> Floats:
    """The weights that make a text likeliest, given (parts, tokens) scores, by EM.

    Each round sets a part's weight to its mean share of the tokens' probability.
    """
    probs = np.exp(log_probs)
    probs = probs[:, probs.sum(axis=0) > 0]
    weights = np.full(len(probs), 1 / len(probs))
    change = math.inf if probs.size else 0
    for _ in range(2000):
        if change < 1e-6:
            break
        fitted = weights * (probs / (weights @ probs)).mean(axis=1)
        change, weights = np.abs(fitted - weights).max(), fitted
    return weights
