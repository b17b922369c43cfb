"""How long a network may train, and what follows from how much of that it has spent."""

import math
from dataclasses import dataclass

from engine.base.errors import UserError
from engine.base.settings import Settings, setting
from engine.training.clock import Stopwatch
from engine.training.position import Position

DEFAULT_SECONDS = 60.0

_FIRST_INSTANT = 1e-4  # the share that counts as spent at the first step
# The number of checkpoints grows as the square root of the budget: 17 for a minute, or for 2,600 steps.
_CHECKPOINTS_PER_ROOT_SECOND = 2.2
_ROOT_STEPS_PER_CHECKPOINT = 3
_FEWEST_CHECKPOINTS, _MOST_CHECKPOINTS = 4, 40
_CROWDING = 2 / 3  # under 1, checkpoints come closer together at first, when the model changes fastest
_DEAR_CHECKPOINT = 0.8  # seconds, with its sample and its saving
_TRAINING_PER_CHECKPOINT = 7  # times as long as such a one takes
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Budget(Settings):
    """At most one is given."""

    seconds: float | None = setting(
        None,
        f"Train for this long, validation included; {DEFAULT_SECONDS:.0f} by default.",
        low=0.1,
        high=604_800,
    )
    epochs: float | None = setting(None, "Train for this many passes over the text.", low=1e-4, high=100_000)
    steps: int | None = setting(None, "Train for this many batches.", low=1, high=10**9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.changed()) > 1:
            raise UserError(f"{' and '.join(self.changed())} each set the budget.", "Give only one.")

    @property
    def is_given(self) -> bool:
        return bool(self.changed())

    @property
    def is_by_clock(self) -> bool:
        """If not, the run must come out the same each time."""
        return not (self.epochs or self.steps)


class Schedule:
    """A run's way through its present budget. Only a budget in seconds looks at the clock."""

    def __init__(
        self, budget: Budget, most_epochs: float, steps_per_epoch: float, position: Position
    ) -> None:
        self.position = position
        self.clock = Stopwatch(position.seconds)
        #: With no budget given there are two limits: a minute, and the epochs that are of any use.
        self.open_ended = not budget.is_given
        self.seconds = DEFAULT_SECONDS if self.open_ended else budget.seconds
        epochs = most_epochs if self.open_ended else budget.epochs
        self.steps = math.ceil(epochs * steps_per_epoch) if epochs else budget.steps
        #: What the closing validation is expected to take, and so what training must leave.
        self.reserved_seconds = 0.0
        #: What the last checkpoint took, if that was long, and when it ended.
        self.dear_checkpoint_seconds = self._checkpoint_ended = 0.0

        by_seconds = _CHECKPOINTS_PER_ROOT_SECOND * math.sqrt(self.seconds or 0)
        by_steps = math.sqrt(self.steps or 0) / _ROOT_STEPS_PER_CHECKPOINT
        self.checkpoints = int(min(max(by_seconds, by_steps, _FEWEST_CHECKPOINTS), _MOST_CHECKPOINTS))

    @property
    def steps_taken(self) -> int:
        return self.position.step - self.position.budget_start_step

    def seconds_taken(self) -> float:
        return self.clock.read() - self.position.budget_start_seconds

    def share_spent(self) -> float:
        """It is 0 until the first step, so that every budget buys at least one."""
        share = 0.0
        if self.steps:
            share = self.steps_taken / self.steps
        if self.seconds and self.steps_taken:
            for_training = max(self.seconds - self.reserved_seconds, self.seconds / 2)
            share = max(share, self.seconds_taken() / for_training)
        return share

    def share_at_next_step(self) -> float:
        """Neither 0 nor, on a budget in steps, 1: the learning rate would be 0 there."""
        middle_of_step = (self.steps_taken + 0.5) / self.steps if self.steps else _FIRST_INSTANT
        return min(max(self.share_spent(), middle_of_step), 1)

    def checkpoint_took(self, seconds: float) -> None:
        self.dear_checkpoint_seconds = seconds if seconds > _DEAR_CHECKPOINT else 0.0
        self._checkpoint_ended = self.seconds_taken()

    def can_afford_checkpoint(self) -> bool:
        """By the clock, a long one must wait for its share of training, both before it and after."""
        if not (self.seconds and self.dear_checkpoint_seconds):
            return True
        since_last = self.seconds_taken() - self._checkpoint_ended
        left = self.seconds - self.seconds_taken()
        return min(since_last, left) > _TRAINING_PER_CHECKPOINT * self.dear_checkpoint_seconds

    def checkpoints_due(self) -> int:
        """How many of this budget's checkpoints should have been taken by now."""
        return int(self.share_spent() ** _CROWDING * self.checkpoints + _ROUNDING)
