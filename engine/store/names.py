"""A checkpoint goes by its model's name and its step, as in lstm@900. No model's own name has an @."""

import re


def checkpoint_name(model: str, step: int) -> str:
    return f"{model}@{step}"


def model_and_step(name: str) -> tuple[str, int | None]:
    """The step is None for a model's own name."""
    match = re.fullmatch(r"(.+)@([0-9]{1,15})", name) if isinstance(name, str) else None
    return (match[1], int(match[2])) if match else (name, None)
