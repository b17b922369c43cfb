"""Several models, each writing its own text from one prompt: which to choose, and how each writes."""

import itertools
import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from engine import kinds
from engine.base.arrays import Floats, Mask
from engine.base.errors import UserError
from engine.base.messages import _
from engine.corpus.codec import Codec
from engine.corpus.split.copies import Copies
from engine.decoding.candidates import Candidate
from engine.decoding.rules import DeadEndError, History, Rules
from engine.decoding.settings import Sampler
from engine.library.listing import Listing, rivals_of, with_checkpoints
from engine.model import Model
from engine.models.ngram.counting import count
from engine.models.ngram.estimation import estimate
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel
from engine.playground.explorer import Explorer
from engine.playground.session import Session
from engine.playground.tree import Tree
from engine.playground.views import TokenView
from engine.store.journal import Journal
from engine.training.counted import validation_perplexity
from engine.workspace import Workspace

#: Where there is no room for all, those kinds come first that tell the history of the field.
_KINDS_BY_INTEREST = (kinds.NGRAM, kinds.TRANSFORMER, "lstm", "rnn", "feedforward", "gru")
#: Of the n-grams that keep a text's only model company, the most telling first.
_STAND_IN_ORDERS = (1, 2, 6, 3)
_MOST_TOKENS_TO_COUNT = 2_000_000


@dataclass(frozen=True)
class Entrant:
    """A model that may be given a column."""

    name: str
    kind: str
    #: On the validation set, or on a share of it.
    perplexity: float | None = None
    is_approximate: bool = False
    #: Equal for those whose perplexities compare.
    measured_on: object = None
    #: Set for a stand-in: an n-gram of the present text, which is counted on the spot and never saved.
    stand_in_order: int | None = None

    @classmethod
    def of(cls, listing: Listing) -> "Entrant":
        run = listing.run
        is_approximate = run.valid_perplexity is not None and run.valid_share < 1
        return cls(
            listing.name, listing.kind or "", run.valid_perplexity, is_approximate, listing.perplexity_key
        )


@dataclass(frozen=True)
class Draft:
    """What one model has written so far."""

    entrant: Entrant
    #: An n-gram's.
    order: int | None
    prompt: str
    #: The tokens after the prompt, and the fingerprint of the vocabulary that they are of.
    ids: tuple[int, ...]
    vocabulary: str
    #: As in a `View`: the text's length with the prompt, and the tokens that differ from the last draft's.
    length: int
    changed_tokens: dict[int, TokenView]
    #: The share of `ids` that is copied. None for a model that came without its text.
    copied: float | None
    candidates: tuple[Candidate, ...]


class Lineup:
    """The models that there are, and the prompt and the sampler that they begin with."""

    def __init__(self, session: Session, checkpoints: Sequence[str] = ()) -> None:
        self.prompt, self.sampler = session.tree.prompt or "", session.sampler
        self._workspace: Workspace = session.workspace
        self._model: Model = session.model
        listings = with_checkpoints(self._workspace.models(), [self._model.name, *checkpoints])
        listings = [listing for listing in listings if listing.usable]
        self.entrants = {listing.name: Entrant.of(listing) for listing in listings}
        self.in_use = self._model.name
        #: Whether the model in use is in the home: it may have been deleted, or the home may be read-only.
        self._is_saved = self.in_use in self.entrants
        self.entrants.setdefault(self.in_use, Entrant(self.in_use, self._model.manifest.kind))
        self._of_this_text = rivals_of(self.in_use, listings)
        self.stand_ins = self._stand_ins() if len(self._of_this_text) == 1 else []
        self.entrants |= {each.name: each for each in self.stand_ins}

    @property
    def count_of_this_text(self) -> int:
        return len(self._of_this_text)

    def suggested(self, most: int) -> list[Entrant]:
        """The model in use, an n-gram, the strongest of its text, and then one of each other kind."""
        in_use = self.entrants[self.in_use]
        if self.stand_ins:
            own_order = _order_of(self._model.language_model) or math.inf
            return sorted([in_use, *self.stand_ins][:most], key=lambda each: each.stand_in_order or own_order)
        strongest_first = weakest_first([self.entrants[name] for name in self._of_this_text])[::-1]
        best_of_kind = {each.kind: each for each in reversed(strongest_first)}
        by_interest = [best_of_kind[kind] for kind in _KINDS_BY_INTEREST if kind in best_of_kind]
        others = [each for each in by_interest if each.kind != in_use.kind]
        ngram = [each for each in others if each.kind == kinds.NGRAM]
        wanted = [in_use, *ngram, strongest_first[0], *others, *strongest_first]
        return weakest_first(list(dict.fromkeys(wanted))[:most])

    def writer(self, entrant: Entrant) -> "Writer":
        """With a copy of the model that is its own, so that it may work on any thread. It takes time."""
        corpus = self._model.corpus
        if entrant.stand_in_order and corpus:
            counts = itertools.islice(
                count(corpus.train, len(corpus.vocabulary.tokens)), entrant.stand_in_order
            )
            ngram, _fallbacks = estimate(list(counts), corpus.vocabulary, "kneser-ney")
            return Writer(
                replace(entrant, perplexity=validation_perplexity(ngram, corpus)), ngram, corpus.copies
            )
        is_only_in_memory = entrant.name == self.in_use and not self._is_saved
        model = self._model if is_only_in_memory else self._workspace.load(entrant.name)
        return Writer(entrant, model.language_model, model.copies)

    def _stand_ins(self) -> list[Entrant]:
        corpus = self._model.corpus
        if corpus is None or len(corpus.train) > _MOST_TOKENS_TO_COUNT:
            return []
        measured_on = corpus.summary.split_fingerprint, None
        return [
            Entrant(_("{n}-gram, not saved", n=n), kinds.NGRAM, measured_on=measured_on, stand_in_order=n)
            for n in _STAND_IN_ORDERS
            if n != _order_of(self._model.language_model)
        ]


def weakest_first(entrants: Sequence[Entrant]) -> list[Entrant]:
    """Within each group whose perplexities compare. Models that have none come last."""
    groups = [each.measured_on for each in entrants]
    return sorted(
        entrants,
        key=lambda each: (not each.perplexity, groups.index(each.measured_on), -(each.perplexity or 0)),
    )


class _NoBlankLines(Rules):
    """For an imported model. Once a small GPT-2 has written a blank line, it writes nothing else."""

    def allowed(self, log_probs: Floats, history: History) -> Mask:
        allowed, last = super().allowed(log_probs, history), history.last()
        at_line_start = last is None or last == self.codec.end or self.codec.tokens[last].endswith("\n")
        allowed[_beginning_with("\n" if at_line_start else "\n\n", self.codec)] = False
        return allowed


@lru_cache(maxsize=8)
def _beginning_with(start: str, codec: Codec) -> list[int]:
    return [token for token, text in enumerate(codec.tokens) if text.startswith(start)]


class _ExplorerWithoutBlankLines(Explorer):
    def _rules(self) -> Rules:
        return _NoBlankLines(self.model.codec, partial=self.tree.here.partial)


class Writer:
    """One model's text. It is written as the playground's is, in a tree that is never saved."""

    def __init__(self, entrant: Entrant, model: LanguageModel, copies: Copies | None) -> None:
        self._entrant, self._model, self._copies = entrant, model, copies
        self.begin("", seed=0)

    def begin(self, prompt: str, seed: int) -> None:
        codec = self._model.codec
        explorer = _ExplorerWithoutBlankLines if self._entrant.kind == kinds.PRETRAINED else Explorer
        self._explorer = explorer(self._model, self._copies, Tree(codec, Journal(Path(os.devnull))))
        self._explorer.type(codec.encode_for_generation(prompt))
        self._prompt, self._prompt_length = prompt, self._explorer.tree.cursor
        self._rng = np.random.default_rng(seed)
        self._ids: list[int] = []
        self._copied: set[int] = set()  # positions
        self._paced = 0  # the tokens that `keep_pace` has written

    def step(self, sampler: Sampler) -> None:
        try:
            self._explorer.sample(sampler, self._rng)
        except DeadEndError as error:  # its own advice is to take a token back
            raise UserError(error.cause) from error
        self._ids += self._explorer.tree.before_cursor()[self._prompt_length + len(self._ids) :]

    def keep_pace(
        self, words: float, sampler: Sampler, seconds: float = math.inf, most: float = math.inf
    ) -> None:
        """Write on to so many words, each of which is several tokens of a character or subword model.

        It stops short after `seconds`, or at `most` new words, and catches up in later calls.
        """
        deadline = time.monotonic() + seconds
        per_word = self._model.codec.tokens_per_word
        goal = int(min(words * per_word, self._paced + most * per_word))
        while self._paced < goal:
            self.step(sampler)
            self._paced += 1
            if time.monotonic() > deadline:
                break

    def draft(self, sampler: Sampler) -> Draft:
        explorer, codec = self._explorer, self._model.codec
        candidates = explorer.best_candidates(sampler)
        changed = explorer.changes()
        self._copied -= changed.keys()
        self._copied |= {position for position, token in changed.items() if token.copied and not token.typed}
        return Draft(
            entrant=self._entrant,
            order=_order_of(self._model),
            prompt=self._prompt,
            ids=tuple(self._ids),
            vocabulary=codec.fingerprint,
            length=explorer.tree.shown_length,
            changed_tokens=changed,
            copied=len(self._copied) / max(len(self._ids), 1) if self._copies else None,
            candidates=candidates,
        )


def open_draft(session: Session, draft: Draft) -> None:
    """Make a draft the session's text, and its model the one in use. A stand-in gives only its text."""
    if not draft.entrant.stand_in_order and draft.entrant.name != session.model.name:
        session.use(draft.entrant.name)
    session.set_prompt(draft.prompt)
    if draft.vocabulary == session.model.codec.fingerprint:  # another model may have taken the name since
        session.take_all(draft.ids)


def _order_of(model: LanguageModel) -> int | None:
    return model.order if isinstance(model, Ngram) else None
