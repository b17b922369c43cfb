# MOVED to engine.training.schedule
# ruff: noqa
from engine.training.schedule import Position
