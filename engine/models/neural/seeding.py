# MOVED to engine.models.neural.tensors
# ruff: noqa
from engine.models.neural.tensors import seeded
