# MOVED to engine.training.plain
# ruff: noqa
from engine.training.plain import LEARNING_RATE, train_plainly, PlainLearner, tensors_of
