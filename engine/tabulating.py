# MOVED to engine.model
# ruff: noqa
from engine.model import of_counts
