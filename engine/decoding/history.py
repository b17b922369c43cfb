# MOVED to engine.decoding.rules
# ruff: noqa
from engine.decoding.rules import History, Rules
