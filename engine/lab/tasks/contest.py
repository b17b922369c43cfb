# MOVED to engine.lab.tasks.experiment
# ruff: noqa
from engine.lab.tasks.experiment import STEPS
from engine.lab.tasks.experiment import TIMED_LENGTHS as _TIMED_LENGTHS
