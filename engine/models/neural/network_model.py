# MOVED to engine.models.neural.model
# ruff: noqa
from engine.models.neural.model import NetworkModel
