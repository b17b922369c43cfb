"""Gives a method that takes settings as keywords a signature and a docstring which name each of them.

So `help`, and a notebook's completion, show what the command line's --help does, from the same declarations.
"""

import functools
import inspect
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from engine.base.messages import in_english
from engine.base.settings import Spec, specs

F = TypeVar("F", bound=Callable[..., Any])

_WIDTH = 100


def takes(*groups: type | Iterable[Spec]) -> Callable[[F], F]:
    """Each group is a `Settings` class, or some declarations. They stand in for the method's `**options`."""
    declared = [
        spec for group in groups for spec in (specs(group).values() if isinstance(group, type) else group)
    ]

    def decorate(method: F) -> F:
        signature = inspect.signature(method)
        own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        vars(method)["__signature__"] = signature.replace(parameters=[*own, *map(_parameter, declared)])
        method.__doc__ = "\n".join([inspect.getdoc(method) or "", "", *map(_described, declared)])
        return method

    return decorate


def _parameter(spec: Spec) -> inspect.Parameter:
    annotation: Any = spec.type
    if spec.is_list:
        annotation = str | list[str]
    elif spec.default is None:
        annotation = spec.type | None
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(spec.name, kind, default=spec.default, annotation=annotation)


@functools.cache  # several methods take the same settings, and wrapping is slow
def _described(spec: Spec) -> str:
    """In English, as docstrings are."""
    choices = f" {in_english(spec.advice)}" if spec.choices else ""
    return textwrap.fill(f"{spec.name}: {in_english(spec.help)}{choices}", _WIDTH, subsequent_indent="    ")
