# MOVED to engine.lab.tasks.definitions
# ruff: noqa
from engine.lab.tasks.definitions import (
    _KEYS,
    _NOISE,
    _LETTERS,
    Examples,
    Task,
    _recall,
    _copy,
    _parity,
    TASKS,
)
