"""What every language model can do. Decoding and evaluation know nothing else about a model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from engine.arrays import Floats, Ids, Tensors
from engine.corpus.codec import Codec
from engine.progress import Progress, silent

#: All that a model remembers of a context. It is never changed, so it can be kept and shared.
State = Any


@dataclass(frozen=True)
class Reason:
    """One row of an explanation."""

    label: str
    detail: str
    weight: float | None
    amount: float


@dataclass(frozen=True)
class Explanation:
    title: str
    about: str
    #: What to call a reason's label, detail, weight and amount.
    headings: tuple[str, str, str, str]
    reasons: tuple[Reason, ...]
    #: The probability that the amounts add up to, or None if they are effects, in bits.
    total: float | None


class LanguageModel(ABC):
    codec: Codec

    @abstractmethod
    def start(self) -> State:
        """The state at the start of a unit."""

    @abstractmethod
    def advance(self, states: Sequence[State], tokens: Sequence[int]) -> list[State]:
        """Each state after one more token."""

    @abstractmethod
    def log_probs(self, states: Sequence[State]) -> Floats:
        """(states, V): the natural log of each next token's probability."""

    @abstractmethod
    def score(self, ids: Ids, *, reset: bool = False, progress: Progress = silent) -> Floats:
        """(len(ids),): each token's log-probability given those before it.

        With `reset`, each unit is read from the start state.
        """

    @abstractmethod
    def save(self) -> tuple[dict[str, Any], Tensors]:
        """A JSON header, with a `type` that `loading.restore` knows, and the arrays."""

    @property
    @abstractmethod
    def parameters(self) -> int:
        """How many numbers the model holds."""

    @property
    def lacks_unknown(self) -> bool:
        """Whether it came with no probability for <unk>, and has a tiny one in its place."""
        return False

    def read(self, ids: Sequence[int]) -> State:
        """The state after a whole context."""
        state = self.start()
        for token in ids:
            [state] = self.advance([state], [token])
        return state

    def blank(self) -> State:
        """The state in the middle of a text of which nothing has been seen."""
        return self.start()

    def evidence(self, state: State, tokens: Sequence[int]) -> list[str]:
        """A few words on where each candidate's probability comes from."""
        return [""] * len(tokens)

    def explain(self, context: Sequence[int], token: int) -> list[Explanation]:
        """Why `token` has its probability after `context`."""
        return []

    def gradient_norms(self, windows: Ids) -> Floats | None:
        """For windows (rows, n + 1), the mean size of ∂(last token's loss)/∂(input), 1 to n back.

        None for a model that does not learn by gradients.
        """
        return None
