"""Walks a model through a tree of continuations, and measures each token on the way."""

import time
from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np

from engine.base.arrays import Floats
from engine.base.formatting import clamp
from engine.base.messages import _
from engine.book.perplexity import entropy, surprisal
from engine.book.sampling import keep_only
from engine.corpus.codec import Encoded
from engine.corpus.split.copies import Copies
from engine.decoding.candidates import Candidate
from engine.decoding.generation import Prompt, generate_steps
from engine.decoding.ranking import rank_of
from engine.decoding.rules import DeadEndError, History, Rules
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import Sampler
from engine.models.protocol import LanguageModel, State
from engine.playground.candidate_list import CandidateList, best_candidates, list_candidates, rank_among
from engine.playground.tree import Node, Tree
from engine.playground.views import TokenStats, TokenView

_CACHED_STATES = 256
_REPLAY = 16  # on a miss, the states of this many tokens are rebuilt one by one and kept
REACH = 2000  # tokens this far from the cursor are measured; the rest cannot be on screen


class Explorer:
    def __init__(self, model: LanguageModel, copies: Copies | None, tree: Tree) -> None:
        self.tree = tree
        self._stats: dict[Node, TokenStats] = {}
        self._measured_by_this_model: set[Node] = set()
        #: The positions that have been measured since `changes` was last called.
        self._newly_measured: set[int] = set()
        #: The rank that the user chose, and the node at which they chose it.
        self._selection: tuple[Node, int] | None = None
        self.use(model, copies)

    def use(self, model: LanguageModel, copies: Copies | None) -> None:
        """Switch to another model of the same vocabulary. Old measurements stand until they are replaced."""
        self._copies = copies
        self._copied: list[bool] = []  # so that every token is marked again
        self.predict_with(model, unchanged=())

    def predict_with(self, model: LanguageModel, unchanged: Iterable[Node]) -> None:
        """Like `use`, for a variant of the model that agrees with it on these nodes."""
        self.model = model
        self._states: OrderedDict[Node, State] = OrderedDict()
        self._measured_by_this_model.intersection_update(unchanged)
        #: The last prediction, and the node that it follows.
        self._prediction: tuple[Node, Floats] | None = None
        #: The last list of candidates, and what it was made for. Many keys leave it as it is.
        self._listed: tuple[object, CandidateList] | None = None
        #: A token that has been drawn at the cursor, and is held back. Whoever moves the cursor drops it.
        self.drawn: int | None = None
        #: The positions still to be looked at, for this cursor and this end of the path.
        self._unmeasured = range(0)
        self._unmeasured_for: tuple[int, Node | None] | None = None

    def use_reweighted(self, mixture: LanguageModel) -> None:
        """Switch to other weights for the same components, whose cached states are still valid."""
        states = self._states
        self.predict_with(mixture, unchanged=())
        self._states = states

    def context(self) -> list[int]:
        return list(self.tree.before_cursor())

    def state(self, depth: int | None = None) -> State:
        """The state after `depth` tokens of the path, by default at the cursor."""
        if depth is None:
            depth = self.tree.cursor
        start = depth
        while start > max(depth - _REPLAY, 0) and self.tree.node_at(start) not in self._states:
            start -= 1
        node = self.tree.node_at(start)
        if node not in self._states:
            self._states[node] = self.model.read([earlier.token for earlier in self.tree.path[:start]])
        self._states.move_to_end(node)

        state = self._states[node]
        for node in self.tree.path[start:depth]:
            [state] = self.model.advance([state], [node.token])
            self._states[node] = state
        while len(self._states) > _CACHED_STATES:
            self._states.popitem(last=False)
        return state

    def log_probs(self) -> Floats:
        """The prediction at the cursor."""
        if self._prediction is None or self._prediction[0] is not self.tree.here:
            self._prediction = self.tree.here, self._log_probs_at(self.tree.cursor)
        return self._prediction[1]

    @property
    def selected(self) -> int:
        """The candidate that was chosen here, or else the one that came next, or else the best."""
        if self._selection and self._selection[0] is self.tree.here:
            return self._selection[1]
        following, choices = self.tree.here.latest, self._rules().choices()
        if following and following.token in choices:
            return rank_among(choices, self.log_probs(), following.token)
        return 0

    def select(self, index: int) -> None:
        self._selection = self.tree.here, clamp(index, 0, len(self._rules().choices()) - 1)

    def candidate_list(self, sampler: Sampler) -> CandidateList:
        return self.candidates_around(self.selected, sampler)

    def best_candidates(self, sampler: Sampler) -> tuple[Candidate, ...]:
        return best_candidates(self.log_probs(), sampler, self._rules(), History(self.tree.before_cursor()))

    def candidates_around(self, selected: int, sampler: Sampler) -> CandidateList:
        asked = selected, sampler, self.drawn, self.tree.here, self.tree.here.partial
        if self._listed is None or self._listed[0] != asked:
            listed = list_candidates(
                self.log_probs(),
                sampler,
                self._rules(),
                History(self.tree.before_cursor()),
                selected=selected,
                evidence=partial(self.model.evidence, self.state()),
                drawn=self.drawn,
            )
            self._listed = asked, listed
        return self._listed[1]

    def logits_before_top_p(self, sampler: Sampler) -> Floats:
        """For a sampler that does only temperature and top-p. Every other setting has been applied."""
        others = replace(sampler, top_p=1, temperature=sampler.temperature or 1)
        processors, history = LogitsProcessors.of(others, self._rules()), History(self.tree.before_cursor())
        survivors = processors.apply(self.log_probs(), history).tokens
        return keep_only(processors.penalise(self.log_probs(), history), survivors)

    def take(self, token: int) -> None:
        log_probs = self.log_probs()
        self._selection = self.drawn = None
        self.tree.add(token)
        self._measure(self.tree.cursor - 1, log_probs)

    def draw(self, sampler: Sampler, rng: np.random.Generator) -> None:
        """Take one turn of the generation loop, but hold the token back, so that the draw can be seen."""
        self.tree.cut()
        prompt = Prompt(self.tree.before_cursor(), self.state())
        processors = LogitsProcessors.of(sampler, self._rules())
        [(token, log_probs, distribution)] = generate_steps(self.model, prompt, processors, rng, max_tokens=1)
        self._prediction, self.drawn = (self.tree.here, log_probs), token
        if token is None and distribution.dead_end:
            raise DeadEndError(
                _("The text reached a dead end."), distribution.dead_end, _("Take a token back.")
            )

    def sample(self, sampler: Sampler, rng: np.random.Generator) -> None:
        """Add the token that is held, or else draw one. A key may change anything before the next."""
        if self.drawn is None:
            self.draw(sampler, rng)
        if self.drawn is not None:
            self.take(self.drawn)

    def type(self, text: Encoded) -> None:
        for position, token in enumerate(text.ids.tolist()):
            as_typed = text.as_typed[position] if text.as_typed else None
            self.tree.set_partial(None)
            self.tree.add(token, text.spellings.get(position), typed=True, as_typed=as_typed)
        self.tree.set_partial(text.partial)
        if text.partial:
            self.tree.cut()
        self._selection = None

    def take_back(self) -> None:
        """Take back the beginning of a word if the text ends in one, and otherwise a token."""
        if self.tree.shown_cursor > len(self.tree.path):
            self.tree.set_partial(None)
            self._selection = None
        else:
            self.tree.cursor = max(self.tree.cursor - 1, 0)
            self.tree.cut()

    def measure_some(self, seconds: float) -> bool:
        """Measure tokens near the cursor for about this long. Returns whether there was any to do."""
        path, cursor = self.tree.path, self.tree.cursor
        place = cursor, path[-1] if path else None
        if self._unmeasured_for != place:
            self._unmeasured_for = place
            self._unmeasured = range(max(cursor - REACH, 0), min(cursor + REACH, len(path)))
        deadline = time.monotonic() + seconds
        worked = False
        for position in self._unmeasured:
            if path[position] in self._measured_by_this_model:
                continue
            if worked and time.monotonic() > deadline:
                self._unmeasured = range(position, self._unmeasured.stop)
                return True
            self._measure(position, self._log_probs_at(position))
            worked = True
        self._unmeasured = range(0)
        return worked

    def stats_at(self, position: int) -> TokenStats:
        """A token's statistics under the current model, measured now if need be."""
        node = self.tree.path[position]
        if node not in self._measured_by_this_model:
            self._measure(position, self._log_probs_at(position))
        return self._stats[node]

    def copied(self, start: int = 0) -> list[bool]:
        """Which tokens of the path are copied, reading it from `start`."""
        ids = [node.token for node in self.tree.path[start:]]
        if self._copies is None:
            return [False] * len(ids)
        return list(self._copies.mark(ids, at_start=start == 0).tolist())

    @property
    def has_news(self) -> bool:
        return bool(self._newly_measured)

    def changes(self) -> dict[int, TokenView]:
        """The tokens that look different since the last call, by position."""
        length = len(self.tree.path)
        new_from = min(self.tree.changed_from, len(self._copied))
        changed = {position for position in self._newly_measured if position < new_from}
        if new_from < max(length, len(self._copied)):
            changed |= self._mark_copies(new_from)
        self.tree.changed_from = length
        self._newly_measured = set()
        positions = [*sorted(changed), *range(new_from, length)]
        changes = {position: self._view(position) for position in positions}
        if self.tree.unfinished:
            changes[length] = TokenView(
                self.tree.unfinished, typed=True, unknown=False, copied=False, stats=None
            )
        return changes

    def _rules(self) -> Rules:
        return Rules(self.model.codec, partial=self.tree.here.partial)

    def _mark_copies(self, new_from: int) -> set[int]:
        """A new token can complete a copied span that began a little earlier. Returns those it changed."""
        reach = self._copies.reach if self._copies else 0
        may_change_from = max(new_from - reach, 0)
        read_from = max(may_change_from - reach - 1, 0)
        copied = self.copied(read_from)
        earlier = range(may_change_from, new_from)
        changed = {position for position in earlier if self._copied[position] != copied[position - read_from]}
        self._copied[may_change_from:] = copied[may_change_from - read_from :]
        return changed

    def _log_probs_at(self, depth: int) -> Floats:
        log_probs: Floats = self.model.log_probs([self.state(depth)])[0]
        return log_probs

    def _view(self, position: int) -> TokenView:
        node = self.tree.path[position]
        return TokenView(
            node.piece, node.typed, node.is_unknown, self._copied[position], self._stats.get(node)
        )

    def _measure(self, position: int, log_probs: Floats) -> None:
        node = self.tree.path[position]
        bits = surprisal(float(log_probs[node.token]))
        self._stats[node] = TokenStats(bits, entropy(log_probs), rank_of(log_probs, node.token))
        self._measured_by_this_model.add(node)
        self._newly_measured.add(position)
