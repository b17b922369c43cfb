# MOVED to engine.models.neural.modules
# ruff: noqa
from engine.models.neural.modules import MakeNetwork, Configured, ModuleModel
