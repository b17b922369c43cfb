# MOVED to engine.models.inside
# ruff: noqa
from engine.models.inside import explain_attention, name_of
