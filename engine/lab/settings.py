"""What a user may choose in the lab. Every command imports this file, so it imports no experiment."""

from dataclasses import dataclass

from engine.base.limits import MAX_SEED
from engine.base.messages import N_
from engine.base.settings import Settings, setting

DEFAULT_REPORT = "outputs/prompt-generation-designer.md"


@dataclass(frozen=True)
class LabSettings(Settings):
    seed: int = setting(0, N_("The same seed gives the same results."), low=0, high=MAX_SEED)
    samples: int = setting(
        30, N_("How many texts to generate for a metric; more is steadier and slower."), low=2, high=5000
    )


@dataclass(frozen=True)
class ReportSettings(Settings):
    student: str | None = setting(
        None, N_("Your name. By default, the one in the earlier report, or your homework's STUDENT.")
    )
    appendix: bool = setting(False, N_("Add the full tables, and the experiments on sparsity and memory."))
