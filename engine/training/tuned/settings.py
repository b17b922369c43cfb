# MOVED to engine.kinds
# ruff: noqa
from engine.kinds import RecurrentSettings, FeedForwardSettings, TransformerSettings
