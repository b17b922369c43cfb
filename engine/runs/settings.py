# MOVED to engine.runs.request
# ruff: noqa
from engine.runs.request import Training, training_specs
