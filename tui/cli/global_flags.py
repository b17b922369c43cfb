"""The flags that come before any command. They are looked at before click parses anything."""

from collections.abc import Sequence
from itertools import pairwise

from engine.base.messages import LANGUAGES
from tui.language import AUTOMATIC

LANGUAGE_FLAG, PLUGIN_FLAG = GLOBAL_FLAGS = "--ui-language", "--plugin"
LANGUAGE_CHOICES = (*LANGUAGES, AUTOMATIC)


def before_command(arguments: Sequence[str]) -> Sequence[str]:
    """Those flags, with their values."""
    end = 0
    while end < len(arguments) and arguments[end].partition("=")[0] in GLOBAL_FLAGS:
        end += 1 if "=" in arguments[end] else 2
    return arguments[:end]


def lacks_value(arguments: Sequence[str]) -> bool:
    return bool(arguments) and arguments[-1] in GLOBAL_FLAGS


def language_in(arguments: Sequence[str]) -> str | None:
    """None if none is named, or if it is one that click will refuse."""
    words = [word for argument in before_command(arguments) for word in argument.split("=", 1)]
    language = dict(pairwise(words)).get(LANGUAGE_FLAG)
    return language if language in LANGUAGE_CHOICES else None
