# MOVED to engine.library.curves
# ruff: noqa
from engine.library.curves import Baselines, level_of
