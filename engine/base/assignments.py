"""Reads the NAME=VALUE of `--set`. A value is a Python literal, or else text, and is never run."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.settings import flattened
from engine.base.syntax import statements_of

#: One word may hold several, as a form's field does. Each ends before the next NAME=, unless that is quoted.
_ASSIGNMENT = re.compile(r"""(?s)(?:'[^']*'|"[^"]*"|(?![\s,|]+[^\W\d]\w*\s*=).)+""")
_CONSTANTS = {"true": True, "false": False, "none": None}


def as_words(given: Mapping[str, Any] | Iterable[str] | str) -> tuple[str, ...]:
    """A word for each name, however they were typed. From Python, they may be given as a dictionary."""
    values = given if isinstance(given, Mapping) else assignments(flattened([given]))
    return tuple(f"{name}={_text_of(name, value)}" for name, value in values.items())


def assignments(words: Iterable[str]) -> dict[str, Any]:
    values = {}
    for word in (part for each in words for part in _ASSIGNMENT.findall(str(each).strip())):
        name, _sign, value = (part.strip() for part in word.partition("="))
        if not (name.isidentifier() and value):
            cause = _("{setting} cannot be {value}.", setting="set", value=word)
            raise UserError(cause, _("Give NAME=VALUE, such as n_layer=2."))
        values[name] = _value_of(value)
    return values


def _text_of(name: str, value: Any) -> str:
    """The value is stored as this text, so it must be read back as it was."""
    if hasattr(value, "tolist") and not isinstance(value, type):  # one of NumPy's numbers
        value = value.tolist()
    is_plain_word = isinstance(value, str) and value.isidentifier()
    for text in (value if is_plain_word else repr(value), repr(value)):
        if repr(_value_of(text)) == repr(value):
            return str(text)
    cause = _("{setting} cannot be {value}.", setting=name, value=repr(value))
    raise UserError(cause, _("Give a number, text, true, false, none, or a list of those."))


def _value_of(text: str) -> Any:
    if text.lower() in _CONSTANTS:  # as text, "false" would count as true
        return _CONSTANTS[text.lower()]
    try:
        match statements_of(text):
            case [ast.Expr(expression)]:
                return ast.literal_eval(expression)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        pass
    return text
