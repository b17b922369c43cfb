# MOVED to engine.runs.provenance
# ruff: noqa
from engine.runs.provenance import (
    Command,
    _Stage,
    combine,
    is_repeatable,
    _stands_alone,
    _trains_network,
    _last_stage,
)
