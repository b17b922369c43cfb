"""What is settled at a network's first launch and never again, so that a resumed run is the same run."""

from typing import Any

import torch
from msgspec import Struct, field, to_builtins

from engine.base.formatting import clamp
from engine.machine.threads import usable_cores
from engine.training.job import CommonSettings
from engine.training.schedule import LearningRateSchedule

TRAINING_FLOPS_PER_WEIGHT = 6  # for each token: two forwards, and four backwards

# A run with no budget ends after so many epochs, or more if it has not yet seen so many tokens.
USUAL_MOST_EPOCHS, _MOST_EPOCHS_EVER = 25, 200
FEWEST_TOKENS = 25_000
_FEWEST_STEPS_PER_EPOCH = 4
# Batches as small as ours keep no more than this busy.
_MOST_THREADS = 4
# A laptop's speed in training, and the most that batches as small as ours can make use of.
USUAL_FLOPS_PER_SECOND, MOST_FLOPS_PER_SECOND = 1e11, 5e11


class Plan(Struct, frozen=True, kw_only=True):
    """A field's `name` is its key in the stored format. A default is also what format 1 did."""

    batch_size: int = field(name="rows")
    #: How many tokens each row of a batch has.
    sequence_length: int = field(name="window")
    learning_rate: float = field(name="rate")
    weight_decay: float = field(name="decay")
    #: A run by the clock uses fewer whenever those are clearly quicker.
    threads: int
    #: With no budget given, training ends here if the minute is not up first.
    most_epochs: float
    #: About how much arithmetic the first budget buys.
    planned_flops: float
    lr_schedule: LearningRateSchedule = field(default=LearningRateSchedule(), name="ramp")
    #: The gradient is clipped to this norm, unless it is 0.
    max_norm: float = 0.0
    fewest_checkpoints: int = 4

    def to_stored(self) -> dict[str, Any]:
        stored: dict[str, Any] = to_builtins(self)
        return stored

    def sizes(self) -> dict[str, int | float | str]:
        """What the user is shown, by the names of the flags."""
        clip = {"clip": self.max_norm} if self.max_norm else {}
        return {"window": self.sequence_length, "rate": self.learning_rate, "batch": self.batch_size, **clip}


def most_epochs(text_tokens: int) -> float:
    epochs = max(USUAL_MOST_EPOCHS, FEWEST_TOKENS / text_tokens)
    return min(epochs, _MOST_EPOCHS_EVER)


def shrink_to_fit(batch_size: int, length: int, text_tokens: int) -> tuple[int, int]:
    """The batch size and the sequence length, made smaller until an epoch has several steps."""
    length = min(length, text_tokens)
    fitting = text_tokens // (_FEWEST_STEPS_PER_EPOCH * length)
    return clamp(fitting, 1, batch_size), length


def choose_threads(settings: CommonSettings) -> int:
    """The most that a run may use."""
    return settings.threads or min(torch.get_num_threads(), usable_cores(), _MOST_THREADS)
