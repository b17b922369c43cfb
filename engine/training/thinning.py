# MOVED to engine.training.validation
# ruff: noqa
from engine.training.validation import thinned, training_sample
