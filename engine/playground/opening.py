# MOVED to engine.playground.session
# ruff: noqa
from engine.playground.session import first_model
