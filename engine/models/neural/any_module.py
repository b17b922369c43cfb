# MOVED to engine.models.neural.modules
# ruff: noqa
from engine.models.neural.modules import (
    USUAL_WINDOW,
    TRIAL_LENGTH,
    as_model,
    restore,
    on_trial,
    longest_window,
    trial_ids,
    predict,
    differ,
    carries_state,
    has_sound_state,
)
