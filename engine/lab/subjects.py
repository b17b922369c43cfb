# MOVED to engine.lab.experiments
# ruff: noqa
from engine.lab.experiments import best_of, model_to_study, models_to_compare
