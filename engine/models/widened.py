# MOVED to engine.models.mixture
# ruff: noqa
from engine.models.mixture import Widened
