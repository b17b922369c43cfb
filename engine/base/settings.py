"""A setting is declared once, with its default, range and help.

The command line's flags, the app's forms and the checks on both are built from these declarations.
"""

import dataclasses
import functools
import typing
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from engine.base.errors import UserError
from engine.base.formatting import listed_in_full
from engine.base.full_width import half_width
from engine.base.messages import Message, _
from engine.base.setting_names import field_name


def setting(
    default: Any,
    help: str,
    *,
    low: float | None = None,
    high: float | None = None,
    choices: Collection[str] = (),
    only_with: tuple[str, str] | None = None,
) -> Any:
    """Declare a field of a `Settings` dataclass. A default of None means "chosen for you".

    `help` is a template, marked with `N_`.
    """
    declared = {
        "help_template": help,
        "low": low,
        "high": high,
        "choices": tuple(choices),
        "only_with": only_with,
    }
    return dataclasses.field(default=default, metadata=declared)


@dataclass(frozen=True)
class Spec:
    """All that is declared about one setting."""

    name: str
    type: type
    default: Any
    help_template: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    #: Another setting, and the one value of it under which this one plays a part.
    only_with: tuple[str, str] | None = None

    @property
    def help(self) -> Message:
        return _(self.help_template)

    @property
    def is_list(self) -> bool:
        """Whether it holds any number of values, and its flag may be repeated."""
        return isinstance(self.default, tuple)

    @property
    def title(self) -> str:
        return self.name.replace("_", "-")

    @property
    def advice(self) -> Message:
        """A sentence on what may be given."""
        if self.choices:
            return _("Give one of {choices}.", choices=listed_in_full(self.choices))
        if self.low is None or self.high is None:
            return _("Give true or false.") if self.type is bool else _("Give text.")
        if self.type is int:
            return _("Give a whole number from {low:,.10g} to {high:,.10g}.", low=self.low, high=self.high)
        return _("Give a number from {low:,.10g} to {high:,.10g}.", low=self.low, high=self.high)

    def parse(self, text: str) -> Any:
        """The value that a user means by typing `text`. Nothing typed means the default."""
        if not text.strip():
            return self.default
        if self.is_list:
            return (text,)
        try:
            return self.type(text.strip() if self.type is str else half_width(text))
        except ValueError:
            raise self.refusal(text) from None

    def check(self, value: Any) -> Any:
        """The value as a plain Python one, since NumPy's numbers cannot be stored as JSON."""
        if value is None and self.default is None:
            return None
        if self.is_list:
            return tuple(self._check_one(each) for each in flattened([value]))
        return self._check_one(value)

    def _check_one(self, value: Any) -> Any:
        if hasattr(value, "tolist"):
            value = value.tolist()
        allowed = (int, float) if self.type is float else (self.type,)
        if type(value) not in allowed:
            raise self.refusal(value)
        if self.choices and value not in self.choices:
            raise self.refusal(value)
        if self.low is not None and self.high is not None and not self.low <= value <= self.high:
            raise self.refusal(value)
        return value

    def refusal(self, value: Any) -> UserError:
        return UserError(
            _("{setting} cannot be {value}.", setting=field_name(self.title), value=value), self.advice
        )


def specs(settings: type) -> dict[str, Spec]:
    """The declarations of a `Settings` class, by name."""
    return dict(_declared(settings))


@functools.cache
def _declared(settings: type) -> dict[str, Spec]:
    found = {}
    for field in dataclasses.fields(settings):
        alternatives: Any = typing.get_args(field.type) or [field.type]  # `int | None` is an int
        found[field.name] = Spec(field.name, alternatives[0], field.default, **field.metadata)
    return found


@dataclass(frozen=True)
class Settings:
    """A frozen group of settings, checked when it is made."""

    def __post_init__(self) -> None:
        for name, spec in specs(type(self)).items():
            object.__setattr__(self, name, spec.check(getattr(self, name)))

    def changed(self) -> dict[str, Any]:
        """The settings that differ from their defaults."""
        declared = specs(type(self))
        return {name: value for name, value in vars(self).items() if value != declared[name].default}

    def flags(self) -> list[str]:
        """The command-line words that give these settings."""
        words = []
        for name, value in self.changed().items():
            flag = f"--{specs(type(self))[name].title}"
            if value is True:
                words.append(flag)
            else:
                for each in flattened([value]):
                    words += [flag, str(each)]
        return words

    def nickname(self) -> str:
        """A few letters that tell these settings apart, for a default name. Most have none."""
        return ""

    @classmethod
    def take(cls, options: dict[str, Any]) -> typing.Self:
        """Build the settings from, and remove them from, a bag of keyword options."""
        return cls(**{name: options.pop(name) for name in specs(cls) if name in options})

    @classmethod
    def only(cls, options: dict[str, Any]) -> typing.Self:
        """Like `take`, where no other option is allowed."""
        options = dict(options)
        settings = cls.take(options)
        refuse_leftovers(options, specs(cls))
        return settings


def refuse_leftovers(options: dict[str, Any], known: Collection[str] = ()) -> None:
    """For the keyword options that nothing has claimed. `known` names those that there are."""
    if options:
        hint = _("Choose from {choices}.", choices=listed_in_full([*known])) if known else _("Leave it out.")
        raise UserError(_("There is no option called {name} here.", name=next(iter(options))), hint)


def flattened(items: Iterable[Any]) -> list[Any]:
    """Arguments that may each be one thing, or a list or other collection of them."""
    flat: list[Any] = []
    for item in items:
        if isinstance(item, Iterable) and not isinstance(item, str | bytes):
            flat.extend(item)
        else:
            flat.append(item)
    return flat
