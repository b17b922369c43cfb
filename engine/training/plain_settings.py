# MOVED to engine.kinds
# ruff: noqa
from engine.kinds import PlainSettings
