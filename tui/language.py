"""The language of the interface: which it is at the start, and how a choice is remembered."""

import gettext
import os
from contextlib import suppress

from engine.base.messages import DOMAIN, LOCALE_FOLDER, default_language, use_language
from engine.machine.places import home_path

#: In the place of a language: forget the one that was chosen, and follow the locale again.
AUTOMATIC = "auto"
_FILE = "language"


def speak_as_usual() -> None:
    remembered = ""
    with suppress(OSError, ValueError):
        remembered = (home_path() / _FILE).read_text(encoding="utf-8")
    _speak(default_language(remembered))


def choose(language: str) -> None:
    """For now, and for later starts too if the home can be written."""
    with suppress(OSError):
        home_path().mkdir(parents=True, exist_ok=True)
        (home_path() / _FILE).write_text(language + "\n", encoding="utf-8")
    _speak(default_language() if language == AUTOMATIC else language)


def _speak(language: str) -> None:
    use_language(language)
    # click looks its own messages up in gettext's global domain, which goes by $LANGUAGE.
    gettext.bindtextdomain(DOMAIN, LOCALE_FOLDER)
    gettext.textdomain(DOMAIN)
    os.environ["LANGUAGE"] = language
