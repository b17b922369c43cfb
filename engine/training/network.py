# MOVED to engine.training.loop
# ruff: noqa
from engine.training.loop import torch_for_training
