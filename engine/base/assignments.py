"""Reads the NAME=VALUE of `--set`. A value is a Python literal, or else text, and is never run."""

import ast
import re
from collections.abc import Iterable, Mapping
from typing import Any

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.settings import flattened
from engine.base.syntax import statements_of

#: One word may hold several, as a form's field does.
_BETWEEN = re.compile(r"[\s,|]+(?=[^\W\d]\w*\s*=)")
_CONSTANTS = {"true": True, "false": False, "none": None}


def as_words(given: Mapping[str, Any] | Iterable[str] | str) -> tuple[str, ...]:
    """From Python, they may be given as a dictionary."""
    if isinstance(given, Mapping):
        return tuple(f"{name}={value!r}" for name, value in given.items())
    return tuple(flattened([given]))


def assignments(words: Iterable[str]) -> dict[str, Any]:
    values = {}
    for word in (part for each in words for part in _BETWEEN.split(each.strip())):
        name, _sign, value = (part.strip() for part in word.partition("="))
        if not (name.isidentifier() and value):
            cause = _("{setting} cannot be {value}.", setting="set", value=word)
            raise UserError(cause, _("Give NAME=VALUE, such as n_layer=2."))
        values[name] = _value_of(value)
    return values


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
