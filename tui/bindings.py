"""Turns the table of actions into Textual's key bindings, and finds which of them work on a screen."""

from typing import Any

from textual.binding import ActiveBinding, Binding, BindingType
from textual.screen import Screen

from tui.actions import ACTIONS, Action, Place, Reach


def bindings(*places: Place, footer: bool = True) -> list[BindingType]:
    """For a widget's `BINDINGS`. Of two actions with one key, the earlier wins while it is enabled."""
    return [
        Binding(
            key,
            action.call,
            action.id,  # Textual shows no binding that lacks a description; the footer draws the label
            id=action.id,
            show=footer and action.footer and index == 0,
            priority=action.priority,
        )
        for place in places
        for action in place.actions
        for index, key in enumerate(_keys(action))
    ]


def shortcuts(reach: Reach) -> list[BindingType]:
    """The keys that reach this far. Each goes to its action's place, and calls the action there."""
    return [
        Binding(key, f"app.perform({action.id!r})", show=False)
        for action in ACTIONS.values()
        if action.reach >= reach
        for key in _keys(action)
    ]


def working_on(screen: Screen[Any]) -> dict[Action, ActiveBinding]:
    """The actions that are enabled there, and whose keys nothing nearer to the focus has taken."""
    active = reversed(screen.active_bindings.values())  # so that an action's first key is the one kept
    return {ACTIONS[each.binding.id]: each for each in active if each.binding.id in ACTIONS}


def _keys(action: Action) -> list[str]:
    """Textual reads a comma as a separator."""
    return action.keys.replace(",", "comma").split("|")
