"""What every language model can do. Decoding and evaluation know nothing else about a model.

A language model gives P(next token | the tokens so far). A token is known by its id, a number below V,
the size of the vocabulary. A text is a run of *sequences*, such as sentences, each closed by </s>.

In the book, a model is a function of all the tokens so far. Here it carries a *state* from one token to the
next, so that it need not read them again, and it advances a batch of states at once.

`Ids`, `Floats` and `Mask` are NumPy arrays of integers, of floats and of booleans.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from engine.base.arrays import Floats, Ids, Tensors
from engine.base.messages import _
from engine.base.progress import Progress, silent
from engine.corpus.codec import Codec
from engine.models.explanation import Account

#: All that a model remembers of the tokens so far. It is never changed, so it can be kept and shared.
State = Any


class LanguageModel(ABC):
    #: Turns text into ids and back.
    codec: Codec

    @abstractmethod
    def start(self) -> State:
        """The state at the start of a sequence."""

    @abstractmethod
    def advance(self, states: Sequence[State], tokens: Sequence[int]) -> list[State]:
        """Each state after one more token."""

    @abstractmethod
    def log_probs(self, states: Sequence[State]) -> Floats:
        """(states, V): the natural log of each next token's probability."""

    # These two follow from those three. A model overrides one where it has a faster way.

    def read(self, ids: Sequence[int]) -> State:
        """The state after a whole context."""
        state = self.start()
        for token in ids:
            [state] = self.advance([state], [token])
        return state

    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """Each token's log-probability given those before it. By the chain rule, their sum is the text's.

        With `reset`, each sequence is read from the start state.
        """
        scores = np.empty(len(ids))
        state = self.start()
        for position, token in enumerate(np.asarray(ids).tolist()):
            progress(position / len(ids), _("scoring"))
            [log_probs] = self.log_probs([state])
            scores[position] = log_probs[token]
            if reset and token == self.codec.end:
                state = self.start()
            else:
                [state] = self.advance([state], [token])
        return scores

    # The rest is for storing a model and for looking inside it. A first reading can end here.

    #: Whether the model came with no probability for <unk>, and has a tiny one in its place.
    lacks_unknown: bool = False
    #: Whether its state is merely the tokens in view, which each prediction must read again.
    rereads_context: bool = False
    #: Whether a prediction takes so long that the lab should ask for few.
    predicts_slowly: bool = False

    @abstractmethod
    def save(self) -> tuple[dict[str, Any], Tensors]:
        """A JSON header, whose `type` is in the table of kinds, and the arrays."""

    @property
    @abstractmethod
    def parameters(self) -> int:
        """How many numbers the model holds."""

    def score_apart(self, ids: Ids, starts: Ids) -> Floats:
        """Like `score`, for several texts end to end. Each is read from the start state. None is empty."""
        return np.concatenate([self.score(text) for text in np.split(ids, starts[1:])])

    def score_last(self, windows: Ids) -> Floats:
        """The log-probability of each window's last token, with nothing known before the window."""
        contexts, targets = windows[:, :-1], windows[:, -1]
        states = [self.blank()] * len(windows)
        for tokens in contexts.T.tolist():
            states = self.advance(states, tokens)
        return self.log_probs(states)[np.arange(len(windows)), targets]

    def score_for_validation(self, ids: Ids, progress: Progress) -> Floats:
        """Like `score`, but it may give up a little exactness for speed."""
        return self.score(ids, progress=progress)

    def blank(self) -> State:
        """The state in the middle of a text of which nothing has been seen."""
        return self.start()

    def evidence(self, state: State, tokens: Sequence[int]) -> list[str]:
        """A few words on where each candidate's probability comes from."""
        return [""] * len(tokens)

    def explain(self, context: Sequence[int], token: int) -> Sequence[Account]:
        """Why `token` has its probability after `context`."""
        return []

    def gradient_norms(self, windows: Ids) -> Floats | None:
        """For windows (batch, n + 1), the mean size of ∂(last token's loss)/∂(input), 1 to n back."""
        return None
