"""What each submission may take. Every command imports this file, so it imports none of the checks."""

from dataclasses import dataclass

from engine.base.messages import N_
from engine.base.settings import Settings, setting


@dataclass(frozen=True)
class Limits(Settings):
    seconds: float = setting(60.0, N_("The time limit for each submission."), low=1, high=86_400)
    memory: int = setting(2000, N_("The memory limit for each submission, in MB."), low=500, high=10**7)
