# MOVED to engine.lab.tasks.experiment
# ruff: noqa
from engine.lab.tasks.experiment import TaskRow
