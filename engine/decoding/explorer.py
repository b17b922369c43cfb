"""Walks a model through a tree of continuations, and measures each token on the way."""

import math
import time
from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.corpus.codec import Encoded
from engine.corpus.copies import Copies
from engine.decoding.sampler import apply
from engine.decoding.settings import Sampler
from engine.decoding.steps import Candidate, candidates
from engine.decoding.tree import Node, Tree
from engine.models.protocol import LanguageModel, State

_KEPT_STATES = 256
_REPLAY = 32  # on a miss, the states of this many tokens are rebuilt one by one and kept
_REACH = 2000  # tokens this far from the cursor are measured; the rest cannot be on screen
_LISTED = 40  # candidates on each side of the selected one


@dataclass(frozen=True)
class Measure:
    """What the model thought when a token came. Surprise and entropy are in bits."""

    surprise: float
    entropy: float
    rank: int


@dataclass(frozen=True)
class Mark:
    """A token of the text, ready to draw."""

    piece: str
    typed: bool
    unknown: bool
    copied: bool
    measure: Measure | None


@dataclass(frozen=True)
class Outlook:
    """The candidates at the cursor: those of rank `first` onwards, counting from 0."""

    first: int
    candidates: tuple[Candidate, ...]
    evidence: tuple[str, ...]
    #: The probability of all the candidates after each one.
    remaining: tuple[float, ...]
    selected: int
    best: float
    vocabulary: int
    kept: int
    #: The filters that cut anything, in the order applied.
    filters: tuple[str, ...]
    entropy: float

    @property
    def chosen(self) -> Candidate:
        return self.candidates[self.selected - self.first]

    @property
    def cut_by(self) -> str | None:
        """The filter that left the fewest."""
        return self.filters[-1] if self.filters else None


def entropy(log_probs: Floats) -> float:
    return max(-float(np.exp(log_probs) @ log_probs.clip(min=-1000)) / math.log(2), 0.0) + 0.0


def rank(log_probs: Floats, token: int) -> int:
    """From 1. Ties go to the lower id."""
    ahead = np.count_nonzero(log_probs > log_probs[token])
    return int(ahead + np.count_nonzero(log_probs[:token] == log_probs[token])) + 1


class Explorer:
    def __init__(self, model: LanguageModel, copies: Copies | None, tree: Tree) -> None:
        self.tree = tree
        self._measures: dict[Node, Measure] = {}
        self._remeasured: set[int] = set()
        self._selection: tuple[Node, int] | None = None
        self.use(model, copies)

    def use(self, model: LanguageModel, copies: Copies | None) -> None:
        """Go on with another model of the same vocabulary. Old measures stand until replaced."""
        self.model, self._copies = model, copies
        self._copied: list[bool] = []  # so that every token is marked again
        self._states: OrderedDict[Node, State] = OrderedDict()
        self._fresh: set[Node] = set()
        self._ahead: tuple[Node, Floats] | None = None
        self._unmeasured = range(0)
        self._surveyed: tuple[int, Node | None] | None = None

    def context(self) -> list[int]:
        return [node.token for node in self.tree.path[: self.tree.cursor]]

    def state(self, depth: int | None = None) -> State:
        """The state after `depth` tokens of the path, by default at the cursor."""
        path, root = self.tree.path, self.tree.root
        depth = start = self.tree.cursor if depth is None else depth
        while start > max(depth - _REPLAY, 0) and path[start - 1] not in self._states:
            start -= 1
        node = path[start - 1] if start else root
        if node not in self._states:
            self._states[node] = self.model.read([earlier.token for earlier in path[:start]])
        self._states.move_to_end(node)
        state = self._states[node]
        for node in path[start:depth]:
            [state] = self.model.advance([state], [node.token])
            self._states[node] = state
        while len(self._states) > _KEPT_STATES:
            self._states.popitem(last=False)
        return state

    def log_probs(self) -> Floats:
        if not self._ahead or self._ahead[0] is not self.tree.here:
            self._ahead = self.tree.here, self.model.log_probs([self.state()])[0]
        return self._ahead[1]

    @property
    def banned(self) -> tuple[int, ...]:
        """The tokens that are never generated at the cursor."""
        codec = self.model.codec
        return codec.banned_after(self.tree.here.token if self.tree.cursor else codec.end)

    @property
    def selected(self) -> int:
        """The candidate that was chosen here, or else the one that came next, or else the best."""
        if self._selection and self._selection[0] is self.tree.here:
            return self._selection[1]
        if following := self.tree.here.latest:
            return rank(self.log_probs(), following.token) - 1
        return 0

    def select(self, index: int) -> None:
        self._selection = self.tree.here, min(max(index, 0), len(self.model.codec.tokens) - 1)

    def outlook(self, sampler: Sampler) -> Outlook:
        log_probs, codec, selected = self.log_probs(), self.model.codec, self.selected
        odds = apply(sampler, log_probs, self.banned)
        ranked = candidates(log_probs, odds, codec, selected + _LISTED)
        remaining = np.exp(log_probs).sum() - np.cumsum([candidate.p for candidate in ranked])
        listed = ranked[(first := max(selected - _LISTED, 0)) :]
        return Outlook(
            first=first,
            candidates=listed,
            evidence=tuple(self.model.evidence(self.state(), [c.id for c in listed])),
            remaining=tuple(remaining[first:].clip(min=0).tolist()),
            selected=selected,
            best=ranked[0].p,
            vocabulary=len(codec.tokens),
            kept=len(odds.tokens),
            filters=tuple(name for name, _ in odds.cuts),
            entropy=entropy(log_probs),
        )

    def take(self, token: int, spelling: str | None = None) -> None:
        log_probs, self._selection = self.log_probs(), None
        self._measure(self.tree.cursor, self.tree.add(token, spelling), log_probs)

    def sample(self, sampler: Sampler, rng: np.random.Generator) -> None:
        self.tree.cut()
        self.take(apply(sampler, self.log_probs(), self.banned).draw(rng))

    def type(self, text: Encoded) -> None:
        for position, token in enumerate(text.ids.tolist()):
            self.tree.add(token, text.spellings.get(position), typed=True)
        self._selection = None

    def measure_some(self, seconds: float) -> bool:
        """Measure tokens near the cursor for about this long. Returns whether there was any to do."""
        path, cursor = self.tree.path, self.tree.cursor
        if self._surveyed != (place := (cursor, path[-1] if path else None)):
            self._unmeasured = range(max(cursor - _REACH, 0), min(cursor + _REACH, len(path)))
            self._surveyed = place
        deadline, worked = time.monotonic() + seconds, False
        for position in self._unmeasured:
            if path[position] not in self._fresh:
                if worked and time.monotonic() > deadline:
                    self._unmeasured = range(position, self._unmeasured.stop)
                    return True
                self._measure(position, path[position], self.model.log_probs([self.state(position)])[0])
                worked = True
        self._unmeasured = range(0)
        return worked

    def measured(self, position: int) -> Measure:
        """A token's measure under the present model, made now if need be."""
        if (node := self.tree.path[position]) not in self._fresh:
            self._measure(position, node, self.model.log_probs([self.state(position)])[0])
        return self._measures[node]

    def copied(self, start: int = 0) -> list[bool]:
        """Which tokens of the path are copied, reading it from `start`."""
        ids = [node.token for node in self.tree.path[start:]]
        return (
            list(self._copies.mark(ids, at_start=not start).tolist()) if self._copies else [False] * len(ids)
        )

    @property
    def has_news(self) -> bool:
        return bool(self._remeasured)

    def changes(self) -> dict[int, Mark]:
        """The marks that have changed since the last call, by position."""
        path, start = self.tree.path, min(self.tree.changed_from, len(self._copied))
        changed = {position for position in self._remeasured if position < start}
        if start < max(len(path), len(self._copied)):
            # A new token can complete a copied span that began a little earlier.
            reach = self._copies.reach if self._copies else 0
            first, lead = max(start - reach, 0), max(start - 2 * reach - 1, 0)
            marks = self.copied(lead)
            changed |= {p for p in range(first, start) if self._copied[p] != marks[p - lead]}
            self._copied[first:] = marks[first - lead :]
        self.tree.changed_from, self._remeasured = len(path), set()
        return {position: self._mark(position) for position in [*sorted(changed), *range(start, len(path))]}

    def _mark(self, position: int) -> Mark:
        node = self.tree.path[position]
        unknown = node.spelling is not None
        return Mark(node.piece, node.typed, unknown, self._copied[position], self._measures.get(node))

    def _measure(self, position: int, node: Node, log_probs: Floats) -> None:
        surprise = 0.0 - float(log_probs[node.token]) / math.log(2)
        self._measures[node] = Measure(surprise, entropy(log_probs), rank(log_probs, node.token))
        self._fresh.add(node)
        self._remeasured.add(position)
