"""The commands' arguments and flags, the flags built from the settings' declarations."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from engine.settings import specs

F = TypeVar("F", bound=Callable[..., Any])

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON, one object a line.")
_PATH = click.Path(readable=False)  # for completion; the engine says what is wrong with a path


def flags(*groups: type, only: tuple[str, ...] = ()) -> Callable[[F], F]:
    """A flag for each setting of these `Settings` classes."""

    def decorate(command: F) -> F:
        for spec in reversed([spec for group in groups for spec in specs(group).values()]):
            if only and spec.name not in only:
                continue
            kind: dict[str, Any] = {"type": click.Choice(spec.choices) if spec.choices else spec.type}
            if spec.type is bool:
                kind = {"is_flag": True}
            option = click.option(
                f"--{spec.title}", default=spec.default, help=spec.help, show_default=True, **kind
            )
            command = option(command)
        return command

    return decorate


def paths(name: str, metavar: str, *, required: bool = True) -> Callable[[F], F]:
    return click.argument(name, nargs=-1, required=required, type=_PATH, metavar=metavar)


def path(name: str, metavar: str) -> Callable[[F], F]:
    return click.argument(name, type=_PATH, metavar=metavar)


def path_flag(name: str, help: str, **details: Any) -> Callable[[F], F]:
    return click.option(name, type=_PATH, metavar="FILE", help=help, **details)


def _model_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from engine.store.home import Home

    return [name for name in Home().names() if name.startswith(typed)]


model_name = click.argument("name", shell_complete=_model_names)
model_names = click.argument("names", nargs=-1, required=True, metavar="NAME...", shell_complete=_model_names)
