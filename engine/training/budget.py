# MOVED to engine.training.schedule
# ruff: noqa
from engine.training.schedule import DEFAULT_SECONDS, Budget
