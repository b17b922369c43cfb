"""Fills in the arguments of a user's class: those that `--set` gives, and a network's sizes by name."""

import re
from collections.abc import Mapping
from dataclasses import field, fields, make_dataclass
from inspect import Parameter
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import listed_in_full
from engine.base.messages import Message, _, ngettext, sentences
from engine.kinds import PlainSettings, RecurrentSettings, TransformerSettings
from engine.plugins.config import Config, is_starred, signature_of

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
#: These may stand for the tokens themselves.
_THE_TOKENS = ".*vocab(ulary)?"
_DEFAULTS: Sizes = {"width": 128, "layers": 1, "heads": 4, "window": 32, "dropout": 0.1}
#: A config's default width above this is a published model's, such as GPT-2's 768, and needs a GPU.
_WIDEST_DEFAULT = 512


class Constructor:
    """The arguments of a class. The fields of a config object count as arguments too."""

    def __init__(self, cls: type) -> None:
        self._cls, self._signature = cls, signature_of(cls)
        self._own = {
            name: each
            for name, each in self._signature.parameters.items()
            if each.kind is not each.VAR_KEYWORD
        }
        self._config = self._find_config()
        self._arguments = dict(self._own)
        if self._config:
            del self._arguments[self._config.argument]
            self._arguments = self._config.fields | self._arguments
        #: The setting that each stands for, if any. A counting model may only ask for the vocabulary's size.
        self._meanings = {
            name: VOCABULARY
            for name in filter(self._is_required, self._arguments)
            if _meaning_of(name) == VOCABULARY and not re.fullmatch(_THE_TOKENS, name.lower())
        }

    def takes(self, name: str) -> bool:
        """Whether `--set` may give this argument."""
        return name in self._settable or len(self._own) < len(self._signature.parameters)

    def unfilled(self, assigned: Mapping[str, Any]) -> list[str]:
        is_filled = {*self._meanings, *assigned}
        return [name for name in self._arguments if self._is_required(name) and name not in is_filled]

    def check(self, assigned: Mapping[str, Any]) -> None:
        """Refuse arguments that the class does not have, and ask for those that it must be given."""
        name = self._cls.__name__
        for argument in assigned:
            if self._meanings.get(argument) == VOCABULARY:
                cause = _(
                    "{argument} is the size of the vocabulary, which the text decides.", argument=argument
                )
                raise UserError(cause, _("Leave it out."))
            if not self.takes(argument):
                hint = _("Choose from {choices}.", choices=listed_in_full(self._settable))
                cause = _("{name} has no argument called {argument}.", name=name, argument=argument)
                raise UserError(cause, hint if self._settable else _("Leave it out."))
        if unfilled := self.unfilled(assigned):
            cause = ngettext(
                "{name} needs the argument {arguments}, which nextword cannot fill in.",
                "{name} needs the arguments {arguments}, which nextword cannot fill in.",
                len(unfilled),
                name=name,
                arguments=listed_in_full(unfilled),
            )
            flags = " ".join(f"--set {each}=VALUE" for each in unfilled)  # not a message
            raise UserError(sentences(cause, _("Give {flags}, or a default in the class.", flags=flags)))

    def shown(self, values: Mapping[str, Any]) -> str:
        """As a call."""
        arguments = ", ".join(f"{name}={value!r}" for name, value in values.items())
        return f"{self._cls.__name__}({arguments})"

    def make(self, values: Mapping[str, Any]) -> Any:
        bound = self._signature.bind_partial()
        for name, argument in self._own.items():
            if self._config and name == self._config.argument:
                bound.arguments[name] = self._config.make(values)
            elif name in values:
                bound.arguments[name] = (values[name],) if is_starred(argument) else values[name]
        others = {name: value for name, value in values.items() if name not in self._arguments}
        return self._cls(*bound.args, **bound.kwargs, **others)

    def with_vocabulary(self, vocabulary: object, values: Mapping[str, Any]) -> dict[str, Any]:
        names = [name for name, meaning in self._meanings.items() if meaning == VOCABULARY]
        return {**dict.fromkeys(names, vocabulary), **values}

    def _find_config(self) -> Config | None:
        """One that may be left out is, unless there is no other way to give the vocabulary's size."""
        config = Config.of(self._cls, self._own)
        if config is None or is_required(self._own[config.argument]):
            return config
        is_needed = VOCABULARY in {*map(_meaning_of, config.fields)} - {*map(_meaning_of, self._own)}
        return config if is_needed else None

    @property
    def _settable(self) -> list[str]:
        named = [name for name, each in self._arguments.items() if not is_starred(each)]
        return [name for name in named if self._meanings.get(name) != VOCABULARY]

    def _is_required(self, name: str) -> bool:
        return is_required(self._arguments[name])


class NetworkConstructor(Constructor):
    """It knows which of the arguments are sizes."""

    def __init__(self, cls: type) -> None:
        super().__init__(cls)
        self._meanings = {name: meaning for name in self._arguments if (meaning := _meaning_of(name))}
        has_vocabulary = VOCABULARY in self._meanings.values()
        used = {*self._own, *(self._config.own_fields if self._config else ())}
        #: Whether the class itself uses an argument that is named for the vocabulary's size. No layer does.
        self.names_vocabulary = VOCABULARY in map(self._meanings.get, used)
        for name in self._arguments:
            if re.fullmatch(_INPUT_OR_OUTPUT, _normalised(name)):
                is_input = "out" not in name.lower()
                self._meanings[name] = "width" if has_vocabulary and is_input else VOCABULARY
        if VOCABULARY not in self._meanings.values() and self._arguments and not self._config:
            first, *others = self._arguments
            if first not in self._meanings or not any(map(self._is_required, others)):
                self._meanings[first] = VOCABULARY
        for name in list(self._meanings):
            default = self._arguments[name].default
            is_layer = callable(default) and default is not Parameter.empty  # as in rnn=nn.LSTM
            if is_layer or isinstance(default, bool | str | tuple | list):
                del self._meanings[name]

    def fault(self) -> Message | None:
        """Why the class cannot be made, whatever it is given."""
        if VOCABULARY in self._meanings.values():
            return None
        name = self._cls.__name__
        return _("{name} takes no argument for the vocabulary's size, such as vocab_size.", name=name)

    def settings(self) -> type[PlainSettings]:
        """With a field for each size that it takes, declared as for our own networks."""
        declared = {
            each.name: each for own in (TransformerSettings, RecurrentSettings) for each in fields(own)
        }
        taken = [declared[name] for name in _DEFAULTS if name in self._meanings.values()]
        own_fields = [(each.name, each.type, field(default=None, metadata=each.metadata)) for each in taken]
        return make_dataclass("SizedSettings", own_fields, bases=(PlainSettings,), frozen=True)

    def sizes(self, given: Mapping[str, Any], assigned: Mapping[str, Any], stored: Sizes) -> Sizes:
        """Each is as it was stored, or as `--set` has it, or as a flag gave it, or else its default.

        Dropout is no part of the weights' shapes, so a flag may change that.
        """
        sizes = {}
        for name, meaning in self._meanings.items():
            is_no_size = name in assigned and type(assigned[name]) not in (int, float)  # as in rnn=gru
            if meaning == VOCABULARY or is_no_size:
                continue
            choices = [stored.get(name), assigned.get(name), given.get(meaning)]
            if meaning == "dropout":
                choices.insert(0, choices.pop())
            numbers = [each for each in (*choices, self._default(name)) if isinstance(each, int | float)]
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

    def _default(self, name: str) -> object:
        """The class's own, or else ours. In a config, None stands for a size that is still to be given."""
        own, meaning = self._arguments[name].default, self._meanings[name]
        is_replaced = name not in self._own and (own is None or (meaning != "dropout" and self._needs_a_gpu))
        return _DEFAULTS[meaning] if self._is_required(name) or is_replaced else own

    @property
    def _needs_a_gpu(self) -> bool:
        widths = [self._arguments[name].default for name, each in self._meanings.items() if each == "width"]
        return min((width for width in widths if isinstance(width, int)), default=0) > _WIDEST_DEFAULT


def is_required(argument: Parameter) -> bool:
    return argument.default is Parameter.empty and not is_starred(argument)


def _meaning_of(name: str) -> str | None:
    return next(
        (meaning for meaning, names in _USUAL_NAMES.items() if re.fullmatch(names, _normalised(name))), None
    )


def _normalised(name: str) -> str:
    return name.lower().replace("_", "")
