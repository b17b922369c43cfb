# MOVED to engine.store.files
# ruff: noqa
from engine.store.files import Parking
