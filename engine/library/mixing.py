# MOVED to engine.library.mixtures
# ruff: noqa
from engine.library.mixtures import MixSettings
