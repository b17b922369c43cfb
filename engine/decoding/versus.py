"""Two models on the same text: their candidates aligned, and each one's running surprise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.decoding.sampler import best_first
from engine.decoding.tree import Node
from engine.models.protocol import LanguageModel

_STRETCH = 1000  # a long text is followed from between one and two of these before the cursor
_TOP = 12


@dataclass(frozen=True)
class Side:
    name: str
    #: In bits, leaving out unknown words. None until there is a token to score.
    last: float | None
    per_token: float | None
    per_character: float | None


@dataclass(frozen=True)
class Pairing:
    sides: tuple[Side, Side]
    #: A token, and its probability under each model: None where a model has no such token.
    rows: tuple[tuple[str, float | None, float | None], ...]
    same_tokens: bool


class Follower:
    """Keeps one model's state and scores in step with a text that changes at its end."""

    def __init__(self, name: str, model: LanguageModel) -> None:
        self.name, self.model = name, model
        self._ids: list[int] = []
        self._scores: list[float] = []
        self._state = model.start()
        # Subword tokens carry the space before them; a word's token does not.
        self.index = {_bare(token): i for i, token in reversed(list(enumerate(model.codec.tokens)))}
        self.index |= {_bare(t): i for i, t in enumerate(model.codec.tokens) if t.startswith(" ")}

    def follow(self, ids: list[int], known: Sequence[bool], characters: int) -> tuple[Side, Floats]:
        """The surprise over this text, and the log-probabilities after it."""
        model, pairs = self.model, enumerate(zip(ids, self._ids, strict=False))
        shared = next((i for i, (new, old) in pairs if new != old), min(len(ids), len(self._ids)))
        if len(ids) - shared > 16:
            self._scores, self._state = model.score(np.array(ids)).tolist(), model.read(ids)
        else:
            if shared < len(self._ids):
                self._scores, self._state = self._scores[:shared], model.read(ids[:shared])
            for token in ids[shared:]:
                self._scores.append(float(model.log_probs([self._state])[0, token]))
                [self._state] = model.advance([self._state], [token])
        self._ids = ids

        bits = [0.0 - s / math.log(2) for s, counts in zip(self._scores, known, strict=True) if counts]
        side = Side(self.name, None, None, None)
        if bits:
            pays_for_all = model.codec.lossless and all(known) and characters
            per_character = sum(bits) / characters if pays_for_all else None
            side = Side(self.name, bits[-1], sum(bits) / len(bits), per_character)
        return side, model.log_probs([self._state])[0]


def pair(ours: Follower, theirs: Follower, path: Sequence[Node], cursor: int) -> Pairing:
    """Compare the two at the cursor. The path is in our tokens; the other model reads its text."""
    nodes = path[max(cursor // _STRETCH - 1, 0) * _STRETCH : cursor]
    text = "".join(node.piece for node in nodes)
    ids, known = [node.token for node in nodes], [node.spelling is None for node in nodes]
    our_side, our_odds = ours.follow(ids, known, len(text))
    same_tokens = ours.model.codec.fingerprint == theirs.model.codec.fingerprint
    if not same_tokens:
        encoded = theirs.model.codec.encode_prompt(text[-50_000:])
        ids, known = encoded.ids.tolist(), encoded.known.tolist()
    their_side, their_odds = theirs.follow(ids, known, len(text))

    columns: list[dict[str, float]] = []
    for follower, log_probs in ((ours, our_odds), (theirs, their_odds)):
        tokens, column = follower.model.codec.tokens, dict[str, float]()
        for token in best_first(log_probs, _TOP).tolist():
            column.setdefault(
                tokens[token] if same_tokens else _bare(tokens[token]), math.exp(log_probs[token])
            )
        columns.append(column)

    def probability(token: str, column: dict[str, float], follower: Follower, odds: Floats) -> float | None:
        if token in column:
            return column[token]
        return math.exp(odds[follower.index[_bare(token)]]) if _bare(token) in follower.index else None

    rows = [
        (t, probability(t, columns[0], ours, our_odds), probability(t, columns[1], theirs, their_odds))
        for t in columns[0] | columns[1]
    ]
    rows.sort(key=lambda row: -max(row[1] or 0, row[2] or 0))
    return Pairing((our_side, their_side), tuple(rows), same_tokens)


def _bare(token: str) -> str:
    return token.lstrip(" ") or token
