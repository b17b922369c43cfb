"""What a user may choose in the lab."""

from dataclasses import dataclass

from engine.base.limits import MAX_SEED
from engine.base.settings import Settings, setting
from engine.lab.tasks.puzzles import TASKS

DEFAULT_REPORT = "outputs/prompt-generation-designer.md"

_DEFAULT_LENGTHS = ", ".join(f"{task.default_length} for {name}" for name, task in TASKS.items())


@dataclass(frozen=True)
class LabSettings(Settings):
    seed: int = setting(0, "The same seed gives the same figures.", low=0, high=MAX_SEED)
    samples: int = setting(
        30, "How many texts to generate for a figure; more is steadier and slower.", low=2, high=5000
    )


@dataclass(frozen=True)
class TaskSettings(Settings):
    task: str | None = setting(
        None, "Recall a key after a gap, copy a string, or keep the parity of some bits.", choices=TASKS
    )
    length: int | None = setting(
        None, f"The longest gap, or the length of the string. By default {_DEFAULT_LENGTHS}.", low=1, high=200
    )
    seed: int = setting(0, "The same seed gives the same accuracies.", low=0, high=MAX_SEED)
