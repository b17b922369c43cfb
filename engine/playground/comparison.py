"""Two models on the same text: their candidates aligned, and each one's running surprisal."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.base.arrays import Floats
from engine.book.perplexity import surprisal
from engine.decoding.ranking import best_first
from engine.models.protocol import LanguageModel
from engine.playground.tree import Node, shared_length, text_of

_STRETCH = 1000  # a long text is followed from between one and two of these before the cursor
_MAX_CHARACTERS = 50_000  # of it, for a model that reads it in tokens of its own
_WORTH_RESCORING = 16  # with more new tokens than this, scoring the whole text is quicker than stepping
_TOP, _RECENT = 24, 48


@dataclass(frozen=True)
class Side:
    """One model's surprisal."""

    name: str
    #: In bits, leaving out unknown words. None until there is a token to score.
    last: float | None = None
    per_token: float | None = None
    per_character: float | None = None


class PairedCandidate(NamedTuple):
    """A token's probability under each model: None where a model has no such token."""

    token: str
    ours: float | None
    theirs: float | None

    @property
    def larger(self) -> float:
        return max(self.ours or 0, self.theirs or 0)


class ScoredToken(NamedTuple):
    """A token of the text, and its surprisal under each model in bits: None for an unknown word."""

    position: int
    token: str
    ours: float | None
    theirs: float | None


@dataclass(frozen=True)
class Pairing:
    sides: tuple[Side, Side]
    rows: tuple[PairedCandidate, ...]
    same_tokens: bool
    #: The last tokens before the cursor. There are none unless the two models have the same tokens.
    recent: tuple[ScoredToken, ...]


class RunningScore:
    """Keeps one model's state and scores in step with a text that changes at its end."""

    def __init__(self, name: str, model: LanguageModel) -> None:
        self.name, self.model = name, model
        self._ids: list[int] = []
        self._log_probs: list[float] = []
        self._state = model.start()
        # A subword token carries the space before it, and a word's token does not. Of "cat" and " cat",
        # it is the one with the space that matches another model's word.
        self._id_of: dict[str, int] = {}
        for token_id, token in enumerate(model.codec.tokens):
            if token.startswith(" ") or _bare(token) not in self._id_of:
                self._id_of[_bare(token)] = token_id

    def follow(self, ids: list[int], known: Sequence[bool], characters: int) -> Side:
        """The surprisal over this text."""
        self._rescore(ids)
        bits = [
            surprisal(log_prob) for log_prob, is_known in zip(self._log_probs, known, strict=True) if is_known
        ]
        if not bits:
            return Side(self.name)
        scores_every_character = self.model.codec.lossless and all(known) and characters > 0
        per_character = sum(bits) / characters if scores_every_character else None
        return Side(self.name, bits[-1], sum(bits) / len(bits), per_character)

    def surprisal_at(self, index: int) -> float:
        return surprisal(self._log_probs[index])

    def predict(self) -> Floats:
        """The log-probabilities after the text."""
        log_probs: Floats = self.model.log_probs([self._state])[0]
        return log_probs

    def probability(self, token: str, log_probs: Floats) -> float | None:
        """Of this model's closest match for another model's token."""
        token_id = self._id_of.get(_bare(token))
        return None if token_id is None else math.exp(log_probs[token_id])

    def _rescore(self, ids: list[int]) -> None:
        shared = shared_length(ids, self._ids)
        if len(ids) - shared > _WORTH_RESCORING:
            self._log_probs = self.model.score(np.array(ids)).tolist()
            self._state = self.model.read(ids)
        else:
            if shared < len(self._ids):
                del self._log_probs[shared:]
                self._state = self.model.read(ids[:shared])
            for token in ids[shared:]:
                self._log_probs.append(float(self.predict()[token]))
                [self._state] = self.model.advance([self._state], [token])
        self._ids = ids


def pair(ours: RunningScore, theirs: RunningScore, path: Sequence[Node], cursor: int) -> Pairing:
    """Compare the two at the cursor. The path is in our tokens; the other model reads its text."""
    start = max(cursor // _STRETCH - 1, 0) * _STRETCH
    nodes = path[start:cursor]
    text = text_of(nodes)
    ids = [node.token for node in nodes]
    known = [not node.is_unknown for node in nodes]
    our_side = ours.follow(ids, known, len(text))
    same_tokens = ours.model.codec.fingerprint == theirs.model.codec.fingerprint
    if not same_tokens:
        encoded = theirs.model.codec.encode_prompt(text[-_MAX_CHARACTERS:])
        ids = encoded.ids.tolist()
        known = encoded.known.tolist()
    their_side = theirs.follow(ids, known, len(text))

    our_log_probs = ours.predict()
    their_log_probs = theirs.predict()
    our_top = _top_tokens(ours.model, our_log_probs, bare=not same_tokens)
    their_top = _top_tokens(theirs.model, their_log_probs, bare=not same_tokens)
    rows = []
    for token in our_top | their_top:
        our_p = our_top.get(token, ours.probability(token, our_log_probs))
        their_p = their_top.get(token, theirs.probability(token, their_log_probs))
        rows.append(PairedCandidate(token, our_p, their_p))
    rows.sort(key=lambda row: -row.larger)
    recent = _recent(ours, theirs, nodes, start) if same_tokens else []
    return Pairing((our_side, their_side), tuple(rows), same_tokens, tuple(recent))


def _recent(ours: RunningScore, theirs: RunningScore, nodes: Sequence[Node], start: int) -> list[ScoredToken]:
    scored = []
    for index in range(max(len(nodes) - _RECENT, 0), len(nodes)):
        node = nodes[index]
        bits = (None, None) if node.is_unknown else (ours.surprisal_at(index), theirs.surprisal_at(index))
        scored.append(ScoredToken(start + index, node.spelling or ours.model.codec.tokens[node.token], *bits))
    return scored


def _top_tokens(model: LanguageModel, log_probs: Floats, *, bare: bool) -> dict[str, float]:
    found: dict[str, float] = {}
    for token_id in best_first(log_probs, _TOP).tolist():
        token = model.codec.tokens[token_id]
        found.setdefault(_bare(token) if bare else token, math.exp(log_probs[token_id]))
    return found


def _bare(token: str) -> str:
    return token.lstrip(" ") or token
