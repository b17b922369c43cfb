"""The table of actions, and that all which reads it goes by ids."""

import importlib
import pkgutil
import re
from collections import defaultdict
from pathlib import Path

from textual.dom import DOMNode

import tui
from engine.lab.experiments import EXPERIMENTS
from tests.support.catalogue import pseudo, pseudo_catalogue, speaking
from tests.support.pilot import playing
from tui.actions import ACTIONS, PLACES
from tui.app import Nextword

ON_WHAT_IS_IN_FRONT = {"+", "=", "-"}
DOCUMENTED = [action for place in PLACES if place.title for action in place.actions]


def signs_of(action):
    return {key for key in action.keys.split("|") if len(key) == 1} - ON_WHAT_IS_IN_FRONT


def widget_classes():
    for module in pkgutil.walk_packages(tui.__path__, "tui."):
        for value in vars(importlib.import_module(module.name)).values():
            if isinstance(value, type) and issubclass(value, DOMNode) and value.__module__ == module.name:
                yield value


def test_no_two_actions_share_an_id():
    assert len(ACTIONS) == sum(len(place.actions) for place in PLACES)


def test_every_action_is_bound_by_a_widget_that_has_its_function_and_no_other_key_is():
    bound = set()
    for widget in widget_classes():
        for binding in vars(widget).get("BINDINGS", ()):
            on_app, name = re.match(r"(app\.)?(\w+)", binding.action).groups()
            assert hasattr(Nextword if on_app else widget, f"action_{name}"), (widget, binding)
            if name != "perform":
                bound.add(binding.id)
    assert bound == set(ACTIONS)


def test_every_id_that_is_named_is_in_the_table():
    source = "".join(path.read_text() for path in Path(tui.__file__).parent.rglob("*.py"))
    named = set(re.findall(r"\{([a-z_]+)_key\}", source)) | set(re.findall(r'ACTIONS\["(\w+)"\]', source))
    assert len(named) > 30
    named |= {each for action in ACTIONS.values() for each in (action.pair, action.opened_by)}
    named |= {place.opened_by for place in PLACES} | set(EXPERIMENTS)
    assert named - {""} <= set(ACTIONS)


def test_a_letter_a_digit_or_a_sign_has_one_meaning():
    meanings = defaultdict(set)
    for action in DOCUMENTED:
        for key in signs_of(action):
            meanings[key].add(action.label)
    assert len(meanings) > 50
    assert {key: labels for key, labels in meanings.items() if len(labels) > 1} == {}


def test_every_letter_and_sign_is_in_the_help_and_the_palette():
    explained = {action.key for place in PLACES for action in place.listed}
    assert {key for action in DOCUMENTED for key in signs_of(action)} <= explained


async def test_labels_are_translated_when_drawn_and_the_palette_works_in_any_language():
    async with playing() as user:
        await user.until("space play")
        with speaking(pseudo_catalogue()):
            await user.press(":", *pseudo("Widen the beam.").split()[0], "enter", then=" 6 · ")
            await user.until(f"esc {pseudo('close')}")


async def test_the_palette_reaches_an_action_whose_key_the_focused_pane_has_taken():
    async with playing() as user:
        await user.press("s", ":", *"take chosen candidate", "enter", then="on the wall▌")
        assert "esc done" not in user.text


async def test_the_palette_does_not_close_the_inside_view_on_its_way_there(adopt):
    adopt("lstm")
    async with playing() as user:
        await user.ask(lambda session: session.use("lstm"))
        await user.press("u", "a", "3", "enter", then="neuron 3 ·")
        await user.press("2", ":", *"next layer", "enter")  # an LSTM has none to go to
        await user.press("j", then=lambda: user.view.inside.neuron != 3)
