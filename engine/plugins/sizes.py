"""Fills in the sizes that a user's network is made with, by the names that they usually have."""

import inspect
import re
from collections.abc import Mapping
from dataclasses import field, fields, make_dataclass
from inspect import Parameter
from typing import Any

from engine.base.formatting import listed_in_full
from engine.base.messages import Message, _, ngettext
from engine.kinds import PlainSettings, RecurrentSettings, TransformerSettings

#: The value of each argument, by its name in the user's class. The vocabulary's size is not among them.
Sizes = dict[str, int | float]

VOCABULARY = "vocabulary"

_COUNT = "(n|num|nb)?"
_SIZE = "(dims?|dimensions?|size|sz|width|units|features)"
_LAYER = "(emb|embd|embed|embedding|hid|hidden|hiddens|model|rnn|lstm|gru|state|ff|ffn|feedforward)"
#: The names that stand for each setting, in lower case and without their underscores.
_USUAL_NAMES = {
    VOCABULARY: ".*vocab.*|v|(n|num|nb)(tokens?|words|chars|characters|letters|classes|embeddings)",
    "width": f"(n|num|d|dim)?{_LAYER}{_SIZE}?|emsize|ninp|hdim|dim|width",
    "layers": f"{_COUNT}(hidden|rnn|lstm|gru)?(layers?|blocks)|depth",
    "heads": f"{_COUNT}(attention)?heads?",
    "window": "blocksize|(max)?(seq|sequence|context|ctx)(len|length|size)|max(len|length|positions)|nctx",
    "dropout": "p?drop(out)?(p|prob|rate)?",
}
#: These are the vocabulary's size in a network that has no other name for it, as in torch's tutorials.
_INPUT_OR_OUTPUT = f"(n|num)?(in|input|out|output){_SIZE}?"
_DEFAULTS: Sizes = {"width": 128, "layers": 1, "heads": 4, "window": 32, "dropout": 0.1}


class Constructor:
    """What each argument of a network's class stands for."""

    def __init__(self, cls: type) -> None:
        self._cls, self._signature = cls, inspect.signature(cls)
        self._arguments = {
            name: each
            for name, each in self._signature.parameters.items()
            if each.kind is not each.VAR_KEYWORD
        }
        self._meanings = {name: meaning for name in self._arguments if (meaning := _meaning_of(name))}
        #: Whether the vocabulary's size is known by its name, and not only by its place.
        self.names_vocabulary = VOCABULARY in self._meanings.values()
        for name in self._arguments:
            if re.fullmatch(_INPUT_OR_OUTPUT, _normalised(name)):
                is_input = "out" not in name.lower()
                self._meanings[name] = "width" if self.names_vocabulary and is_input else VOCABULARY
        if VOCABULARY not in self._meanings.values() and self._arguments:
            first, *others = self._arguments
            if first not in self._meanings or not any(map(self._is_required, others)):
                self._meanings[first] = VOCABULARY
        for name in list(self._meanings):
            is_switch = isinstance(self._arguments[name].default, bool | str | tuple | list)
            if is_switch:
                del self._meanings[name]

    def fault(self) -> Message | None:
        """Why the class cannot be made, if it cannot."""
        name = self._cls.__name__
        if VOCABULARY not in self._meanings.values():
            return _("{name} takes no argument for the vocabulary's size, such as vocab_size.", name=name)
        unknown = [each for each in self._arguments if self._is_required(each) and each not in self._meanings]
        return unfilled_arguments(name, unknown) if unknown else None

    def settings(self) -> type[PlainSettings]:
        """With a field for each size that it takes, declared as for our own networks."""
        declared = {
            each.name: each for own in (TransformerSettings, RecurrentSettings) for each in fields(own)
        }
        taken = [declared[name] for name in _DEFAULTS if name in self._meanings.values()]
        own_fields = [(each.name, each.type, field(default=None, metadata=each.metadata)) for each in taken]
        return make_dataclass("PluginSettings", own_fields, bases=(PlainSettings,), frozen=True)

    def sizes(self, given: Mapping[str, Any], stored: Sizes) -> Sizes:
        """Each is as it was stored, or as given, or the class's own default, or else ours.

        Dropout is no part of the weights' shapes, so that may be changed.
        """
        sizes = {}
        for name, meaning in self._meanings.items():
            if meaning == VOCABULARY:
                continue
            choices = [stored.get(name), given.get(meaning)]
            if meaning == "dropout":
                choices.reverse()
            choices.append(_DEFAULTS[meaning] if self._is_required(name) else self._arguments[name].default)
            numbers = [choice for choice in choices if isinstance(choice, int | float)]
            if numbers:
                sizes[name] = numbers[0]
        return sizes

    def as_settings(self, sizes: Sizes) -> dict[str, int | float | None]:
        """By the names of the flags. One that stands for several different sizes is None."""
        values: dict[str, set[int | float]] = {}
        for name, size in sizes.items():
            values.setdefault(self._meanings[name], set()).add(size)
        values.pop("window", None)  # the run settles that
        return {meaning: each.pop() if len(each) == 1 else None for meaning, each in values.items()}

    def values(self, vocabulary_size: int, sizes: Sizes) -> Sizes:
        """Of all the arguments that are filled in."""
        return {name: vocabulary_size for name, each in self._meanings.items() if each == VOCABULARY} | sizes

    def shown(self, values: Sizes) -> str:
        """As the arguments of a call."""
        if len(values) == 1:
            return str(*values.values())
        return ", ".join(f"{name}={value}" for name, value in values.items())

    def make(self, values: Sizes) -> Any:
        bound = self._signature.bind_partial()
        for name, value in values.items():
            is_starred = self._arguments[name].kind is Parameter.VAR_POSITIONAL
            bound.arguments[name] = (value,) if is_starred else value
        return self._cls(*bound.args, **bound.kwargs)

    def _is_required(self, name: str) -> bool:
        return is_required(self._arguments[name])


def is_required(argument: Parameter) -> bool:
    is_starred = argument.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
    return argument.default is Parameter.empty and not is_starred


def unfilled_arguments(name: str, arguments: list[str]) -> Message:
    return ngettext(
        "{name} needs the argument {arguments}, which nextword cannot fill in. Give it a default.",
        "{name} needs the arguments {arguments}, which nextword cannot fill in. Give them defaults.",
        len(arguments),
        name=name,
        arguments=listed_in_full(arguments),
    )


def _meaning_of(name: str) -> str | None:
    return next(
        (meaning for meaning, names in _USUAL_NAMES.items() if re.fullmatch(names, _normalised(name))), None
    )


def _normalised(name: str) -> str:
    return name.lower().replace("_", "")
