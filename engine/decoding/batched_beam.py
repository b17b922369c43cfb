# MOVED to engine.decoding.beam
# ruff: noqa
from engine.decoding.beam import batched_search
