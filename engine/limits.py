"""The stated limits, and the check that some work will fit in memory."""

import resource

from engine.errors import UserError

MAX_CORPUS_BYTES = 200_000_000
MAX_VOCABULARY = 500_000
MAX_ORDER = 32
MAX_WIDTH = 2048
MAX_LAYERS = 4
MAX_BEAM = 1000
MAX_PROMPT_CHARACTERS = 100_000
MAX_SEED = 2**32 - 1


def free_memory() -> int:
    """The bytes that this process may still take, under `ulimit -v` too."""
    import psutil

    free = int(psutil.virtual_memory().available)
    ceiling, _ = resource.getrlimit(resource.RLIMIT_AS)
    if ceiling != resource.RLIM_INFINITY:
        free = min(free, ceiling - psutil.Process().memory_info().vms)
    return max(free, 0)


def require_memory(needed: float, work: str, remedy: str) -> None:
    """Refuse work that would not fit, before it starts."""
    if needed > (free := free_memory()):
        raise UserError(
            f"{work} needs about {needed / 1e6:,.0f} MB of memory, and {free / 1e6:,.0f} MB is free.", remedy
        )


def check_prompt(text: str) -> None:
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise UserError(
            f"The prompt has {len(text):,} characters, and the limit is {MAX_PROMPT_CHARACTERS:,}.",
            "Shorten it, or score a long text with `nextword eval`.",
        )
