"""A network's run through time: its budget, where it stands, its learning rate, and when to validate."""

import math
import time
from dataclasses import dataclass

from msgspec import Struct, field

from engine.base.errors import UserError
from engine.base.formatting import listed
from engine.base.messages import N_, _
from engine.base.settings import Settings, setting
from engine.training.gradient_log import GradientLog

DEFAULT_SECONDS = 60.0

_LONGEST_WAIT = 0.5  # seconds; a busy machine or a slow disk keeps a process waiting for less
_FIRST_INSTANT = 1e-4  # the share that counts as spent at the first step
# The number of checkpoints grows as the square root of the budget: 17 for a minute, or for 2,600 steps.
_CHECKPOINTS_PER_ROOT_SECOND = 2.2
_ROOT_STEPS_PER_CHECKPOINT = 3
_MOST_CHECKPOINTS = 40
_CROWDING = 2 / 3  # under 1, checkpoints come closer together at first, when the model changes fastest
_SLOW_CHECKPOINT = 0.8  # seconds, with its sample and its saving
_TRAINING_PER_CHECKPOINT = 7  # times as long as a slow checkpoint takes
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Budget(Settings):
    """How long a network may train. At most one of the three is given."""

    seconds: float | None = setting(
        None, N_("Train for this long, validation included; 60 by default."), low=0.1, high=604_800
    )
    epochs: float | None = setting(
        None, N_("Train for this many passes over the text."), low=1e-4, high=100_000
    )
    steps: int | None = setting(None, N_("Train for this many batches."), low=1, high=10**9)

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.changed()) > 1:
            cause = _("These each set the budget: {settings}.", settings=listed([*self.changed()]))
            raise UserError(cause, _("Give only one."))

    @property
    def is_given(self) -> bool:
        return bool(self.changed())

    @property
    def is_by_clock(self) -> bool:
        """If not, the run must come out the same each time."""
        return not (self.epochs or self.steps)


class LearningRateSchedule(Struct, frozen=True):
    """A linear warm-up and a linear decay. A run that version 0.2.0 planned may have a plateau between.

    A field's `name` is its key in the stored format. The defaults are also what format 1 did.
    """

    #: The share of the budget at which the warm-up ends, and at which the decay begins.
    warm_up: float = 0.03
    decay_from: float = field(default=0.0, name="falls_from")
    #: The share of the full learning rate that is left at the end.
    final_scale: float = field(default=0.0, name="last_rate")

    def lr_scale(self, share_spent: float) -> float:
        """The share of the full learning rate to use at this point."""
        warming_up = share_spent / self.warm_up
        share_of_decay = (share_spent - self.decay_from) / (1 - self.decay_from)
        decaying = 1 - share_of_decay * (1 - self.final_scale)
        return min(warming_up, 1, decaying)


CONSTANT_RATE = LearningRateSchedule(warm_up=1e-12, final_scale=1.0)


class Position(Struct):
    """Where a run stands. It is saved with each checkpoint, so that the run can be resumed.

    A field's `name` is its key in the stored format.
    """

    step: int = 0
    seconds: float = 0.0
    #: Which budget is being spent: 0 for the first, and one more for each request to train for longer.
    budget_index: int = field(default=0, name="leg")
    budget_start_step: int = field(default=0, name="leg_step")
    budget_start_seconds: float = field(default=0.0, name="leg_seconds")
    checkpoints_taken: int = field(default=0, name="leg_checkpoints")
    #: How many tokens it has trained on since the last checkpoint.
    unchecked_tokens: int = field(default=0, name="loss_tokens")
    #: How many checkpoints in a row have been clearly worse than the best.
    worse_in_a_row: int = 0
    #: How many validation tokens a checkpoint scores, and what scoring one has cost.
    validation_tokens: int = field(default=0, name="check_tokens")
    validation_seconds_per_token: float = field(default=0.0, name="check_cost")
    #: Since the last checkpoint.
    gradients: GradientLog = field(default_factory=GradientLog)

    def begin_budget(self, index: int) -> None:
        self.budget_index = index
        self.budget_start_step = self.step
        self.budget_start_seconds = self.seconds
        self.checkpoints_taken = 0
        self.worse_in_a_row = 0


class Stopwatch:
    """It stands still while the process does. It must be read often: at each step, and during long work."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._seconds = seconds
        self._clock = time.monotonic()
        self._cpu_time = time.process_time()

    def read(self) -> float:
        """The seconds so far, less those spent suspended, as by ctrl+z or a laptop's sleep."""
        clock = time.monotonic()
        cpu_time = time.process_time()
        passed = clock - self._clock
        worked = cpu_time - self._cpu_time
        was_suspended = passed - worked > _LONGEST_WAIT
        self._seconds += worked if was_suspended else passed
        self._clock, self._cpu_time = clock, cpu_time
        return self._seconds


class Schedule:
    """A run's way through its present budget. Only a budget in seconds looks at the clock."""

    def __init__(
        self,
        budget: Budget,
        most_epochs: float,
        steps_per_epoch: float,
        position: Position,
        fewest_checkpoints: int,
    ) -> None:
        self.position = position
        self.clock = Stopwatch(position.seconds)
        #: With no budget given there are two limits: a minute, and the epochs that are of any use.
        self.open_ended = not budget.is_given
        self.seconds = DEFAULT_SECONDS if self.open_ended else budget.seconds
        epochs = most_epochs if self.open_ended else budget.epochs
        self.steps = math.ceil(epochs * steps_per_epoch) if epochs else budget.steps
        #: What the final validation is expected to take, and so what training must leave.
        self.reserved_seconds = 0.0
        #: What the last checkpoint took, if that was long, and when it ended.
        self.slow_checkpoint_seconds = self._checkpoint_ended = 0.0

        by_seconds = _CHECKPOINTS_PER_ROOT_SECOND * math.sqrt(self.seconds or 0)
        by_steps = math.sqrt(self.steps or 0) / _ROOT_STEPS_PER_CHECKPOINT
        self.checkpoints = int(min(max(by_seconds, by_steps, fewest_checkpoints), _MOST_CHECKPOINTS))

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
        self.slow_checkpoint_seconds = seconds if seconds > _SLOW_CHECKPOINT else 0.0
        self._checkpoint_ended = self.seconds_taken()

    def can_afford_checkpoint(self) -> bool:
        """By the clock, a slow checkpoint must wait for its share of training, both before it and after."""
        if not (self.seconds and self.slow_checkpoint_seconds):
            return True
        since_last = self.seconds_taken() - self._checkpoint_ended
        left = self.seconds - self.seconds_taken()
        return min(since_last, left) > _TRAINING_PER_CHECKPOINT * self.slow_checkpoint_seconds

    def checkpoints_due(self) -> int:
        """How many of this budget's checkpoints should have been taken by now."""
        return int(self.share_spent() ** _CROWDING * self.checkpoints + _ROUNDING)
