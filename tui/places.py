# MOVED
# ruff: noqa
from tui.actions import PLACES


def key_name(action):  # type: ignore
    return action.key
