"""What a user may choose in the lab. Every command imports this file, so it imports no experiment."""

from dataclasses import dataclass

from engine.base.limits import MAX_SEED
from engine.base.messages import N_
from engine.base.settings import Settings, setting
from engine.lab.tasks.definitions import TASKS

DEFAULT_REPORT = "outputs/prompt-generation-designer.md"


@dataclass(frozen=True)
class LabSettings(Settings):
    seed: int = setting(0, N_("The same seed gives the same results."), low=0, high=MAX_SEED)
    samples: int = setting(
        30, N_("How many texts to generate for a metric; more is steadier and slower."), low=2, high=5000
    )


@dataclass(frozen=True)
class TaskSettings(Settings):
    task: str | None = setting(
        None, N_("Recall a key after a gap, copy a string, or keep the parity of some bits."), choices=TASKS
    )
    length: int | None = setting(
        None,
        N_(
            "The longest gap, or the length of the string. "
            "By default 60 for recall, 20 for copy, 40 for parity."
        ),
        low=1,
        high=200,
    )
    seed: int = setting(0, N_("The same seed gives the same accuracies."), low=0, high=MAX_SEED)
