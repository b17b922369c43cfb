# MOVED to engine.playground.comparison
# ruff: noqa
from engine.playground.comparison import Pairing
