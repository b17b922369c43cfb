# MOVED to engine.models.pretrained.hub
# ruff: noqa
from engine.models.pretrained.hub import reporting_to
