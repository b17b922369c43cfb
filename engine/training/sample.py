# MOVED to engine.training.checkpoints
# ruff: noqa
from engine.training.checkpoints import checkpoint_sample
