"""Keys as they arrive through a Chinese input method."""

from textual.events import Key
from textual.keys import _character_to_key

from engine.base.full_width import KEY_OF
from engine.corpus.languages import is_ideograph


def as_ascii(event: Key) -> Key:
    """A full-width key, such as ？, as its twin."""
    if twin := KEY_OF.get(event.character or ""):
        return Key(_character_to_key(twin), twin)
    return event


def is_from_input_method(event: Key) -> bool:
    """Whether letter keys have been turned into a Chinese character."""
    return is_ideograph(event.character or "")
