# MOVED to engine.lab.strategies
# ruff: noqa
from engine.lab.strategies import StrategyRow
