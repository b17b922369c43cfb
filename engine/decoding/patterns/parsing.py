# MOVED to engine.decoding.patterns.pattern
# ruff: noqa
from engine.decoding.patterns.pattern import parse
