# MOVED to engine.lab.strategies
# ruff: noqa
from engine.lab.strategies import Strategy, HELD_OUT, GREEDY, BEAM_WIDTH, BEAM
