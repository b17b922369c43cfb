"""Text for people, in their language.

Every such text is a whole sentence, or a whole label, in a gettext template with named arguments:

    _("There is no model called {name}.", name=name)
    ngettext("It read {count:,} file.", "It read {count:,} files.", len(files))

The result is a string that remembers its template, so it can be stored and shown later in another language.
A constant must not be translated on import: mark it with `N_`, and call `_` where it is used.
"""

import gettext
import math
import numbers
import os
import re
from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

DOMAIN = "nextword"
LOCALE_FOLDER = Path(__file__).parents[1] / "locale"

ENGLISH = "en"
#: Each language of the interface, under its own name. All but English have a folder in `LOCALE_FOLDER`.
LANGUAGES = {ENGLISH: "English", "zh": "中文"}
LANGUAGE_VARIABLE = "NEXTWORD_LANGUAGE"
_LOCALE_VARIABLES = "LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"  # the first that is set counts


def _language_among(locales: str) -> str | None:
    """The first that we have, in a list such as "zh_CN.UTF-8:en"."""
    codes = (re.split("[-_.@]", each.strip().lower())[0] for each in locales.split(":"))
    return next((code for code in codes if code in LANGUAGES), None)


def default_language(remembered: str = "") -> str:
    """That of $NEXTWORD_LANGUAGE, or else the one that the user last chose, or else the locale's."""
    locale = next(filter(None, map(os.environ.get, _LOCALE_VARIABLES)), "")
    return _language_among(":".join([os.environ.get(LANGUAGE_VARIABLE, ""), remembered, locale])) or ENGLISH


def catalogue_of(language: str) -> gettext.NullTranslations:
    return gettext.translation(DOMAIN, LOCALE_FOLDER, [language], fallback=language == ENGLISH)


_language = default_language()
_catalogue = catalogue_of(_language)


class Message(str):
    """A translated text. `Message(text)` passes on words that are not ours, such as a library's error."""

    template: str | None = None
    #: The template for any `count` but 1, if the text has a number in it.
    plural: str | None = None
    arguments: Mapping[str, Any] = {}
    _english: str | None = None


def current_language() -> str:
    return _language


def use_language(language: str) -> None:
    global _language
    if language != _language:
        _language = language
        use_catalogue(catalogue_of(language))


def use_catalogue(catalogue: gettext.NullTranslations) -> gettext.NullTranslations:
    """Translate by this catalogue from now on. Returns the one that it replaces."""
    global _catalogue
    earlier, _catalogue = _catalogue, catalogue
    return earlier


def _(template: str, /, **arguments: Any) -> Message:
    """The template in the user's language, filled in."""
    text = _catalogue.gettext(template).format(**arguments)
    return _remembering(text, template, None, arguments)


def ngettext(singular: str, plural: str, count: int, /, **arguments: Any) -> Message:
    """Like `_`, for a text whose form depends on a number. The templates call that number `count`."""
    arguments["count"] = count
    text = _catalogue.ngettext(singular, plural, int(count)).format(**arguments)
    return _remembering(text, singular, plural, arguments)


def pgettext(context: str, label: str, /) -> Message:
    """Like `_`, for a word that means something else elsewhere. Only the translator sees the context."""
    return _remembering(_catalogue.pgettext(context, label), label, None, {})


def N_(template: str) -> str:
    """Puts a constant in the catalogue, and leaves it for `_` to translate."""
    return template


def sentences(*parts: Message | None) -> Message:
    """Whole sentences, one after another. Not every language puts a space between them."""
    present = [part for part in parts if part] or [Message()]
    # Translators: this joins two whole sentences.
    return reduce(lambda first, second: _("{first} {second}", first=first, second=second), present)


def in_english(text: str) -> str:
    """For what scripts read, which must not change with the language."""
    if not isinstance(text, Message) or text.template is None:
        return str(text)
    if text._english is not None:
        return text._english
    arguments = {
        name: in_english(value) if isinstance(value, Message) else value
        for name, value in text.arguments.items()
    }
    if text.plural is not None and arguments["count"] != 1:
        return text.plural.format(**arguments)
    return text.template.format(**arguments)


def in_every_language(message: Message) -> set[str]:
    """For finding our own words again in what was written under another language. It has no plural."""
    if message.template is None:
        return {message}
    templates = (catalogue_of(language).gettext(message.template) for language in LANGUAGES)
    return {message, *(template.format(**message.arguments) for template in templates)}


def to_stored(message: Message) -> str | dict[str, Any]:
    """As JSON: the English text, with the template and arguments that give it in another language."""
    if message.template is None:
        return str(message)
    record: dict[str, Any] = {"text": in_english(message), "template": message.template}
    if message.plural is not None:
        record["plural"] = message.plural
    if message.arguments:
        record["arguments"] = {name: _stored_argument(value) for name, value in message.arguments.items()}
    return record


def from_stored(saved: Any) -> Message:
    """The inverse of `to_stored`. Formats 1 and 2 stored the English text alone.

    A folder may come from anyone, so its template is only looked up in our catalogue, and never filled in.
    """
    match saved:
        case str():
            return Message(saved)
        case {"text": str(english), "template": str(template)}:
            plural, stored = saved.get("plural"), saved.get("arguments", {})
            if isinstance(plural, str | None) and isinstance(stored, dict):
                arguments = {
                    name: from_stored(value) if isinstance(value, dict) else value
                    for name, value in stored.items()
                }
                text = _translated(template, plural, arguments) or english
                message = _remembering(text, template, plural, arguments)
                message._english = english
                return message
    raise ValueError("Expected a message")


def _translated(template: str, plural: str | None, arguments: dict[str, Any]) -> str | None:
    """None if the catalogue lacks the template, or the arguments do not fit it."""
    try:
        if plural is None:
            found = _catalogue.gettext(template)
        else:
            found = _catalogue.ngettext(template, plural, int(arguments["count"]))
        is_missing = found is template or found is plural or not template  # gettext hands back what it lacks
        return None if is_missing else found.format(**arguments)
    except (LookupError, TypeError, ValueError, OverflowError):
        return None


def _stored_argument(value: Any) -> Any:
    if isinstance(value, Message):
        return to_stored(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real) and math.isfinite(value):
        return float(value)
    return str(value)


def _remembering(text: str, template: str, plural: str | None, arguments: Mapping[str, Any]) -> Message:
    message = Message(text)
    message.template, message.plural, message.arguments = template, plural, arguments
    return message
