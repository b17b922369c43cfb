# MOVED
from engine.training.fine_tuning import BaseWeights as Origin  # noqa
from engine.training.fine_tuning import old_ids_of  # noqa
