"""What the commands are declared with: their help, their arguments, and a flag for each setting."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

import click
from click.core import ParameterSource

from engine.base.full_width import half_width
from engine.base.messages import Message, _
from engine.base.settings import Spec, specs

F = TypeVar("F", bound=Callable[..., Any])

ABOUT_CORPUS = _("A CORPUS is a file, a folder, a corpus's name, or - for standard input.")

json_flag = click.option("--json", "as_json", is_flag=True, help=_("Print JSON, one object a line."))
prompt_flag = click.option("--prompt", default="", help=_("The text to continue."))
at_flag = click.option(
    "--at",
    default="best",
    metavar="STEP|best|last",
    help=_("Use this checkpoint. `nextword history` lists them."),
)
top_flag = click.option(
    "--top", type=click.IntRange(0), default=10, show_default=True, help=_("How many to list; 0 is all.")
)
_PATH = click.Path(readable=False)  # for completion; the engine says what is wrong with a path


def paragraphs(*parts: str) -> str:
    """A command's help. The list of commands shows the first."""
    return "\n\n".join(parts)


def unwrapped(heading: Message, lines: Iterable[str]) -> str:
    """A paragraph of help whose lines click leaves as they are, since it begins with \\b."""
    return "\n".join(["\b", heading, *(f"  {line}".rstrip() for line in lines)])


def examples(commands: str) -> str:
    return unwrapped(_("Examples:"), inspect.cleandoc(commands).splitlines())


def explained_examples(commands: Mapping[str, str]) -> str:
    """Each command with what it does beside it, if that needs saying."""
    width = max(len(command) for command, purpose in commands.items() if purpose)
    return unwrapped(
        _("Examples:"), (f"{command:<{width}}   {purpose}" for command, purpose in commands.items())
    )


def flags(*groups: type, only: tuple[str, ...] = ()) -> Callable[[F], F]:
    """A flag for each setting of these `Settings` classes."""
    declared = [spec for group in groups for spec in specs(group).values()]
    return flags_for([spec for spec in declared if not only or spec.name in only])


def flags_for(declared: Iterable[Spec]) -> Callable[[F], F]:
    options = [_option(spec) for spec in declared]

    def decorate(command: F) -> F:
        for option in reversed(options):  # click lists the last decorator first
            command = option(command)
        return command

    return decorate


def only_given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that the user typed. Two kinds of model may share a flag and differ in its default."""
    context = click.get_current_context()
    return {
        name: value
        for name, value in options.items()
        if context.get_parameter_source(name) != ParameterSource.DEFAULT
    }


class _Number(click.ParamType):  # type: ignore[type-arg]  # it is generic only in the latest click
    """It may be typed in full-width digits, and a mistake gets the setting's own advice."""

    def __init__(self, spec: Spec) -> None:
        self._spec, self.name = spec, "integer" if spec.type is int else "float"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._spec.type(half_width(str(value)))
        except ValueError:
            self.fail(str(self._spec.refusal(value)))


def _option(spec: Spec) -> Any:
    takes: dict[str, Any]
    if spec.type is bool:
        takes = {"is_flag": True}
    elif spec.choices:
        takes = {"type": click.Choice(spec.choices)}
    elif spec.is_list:
        takes = {"type": spec.type, "multiple": True}
    else:
        takes = {"type": str if spec.type is str else _Number(spec)}
    return click.option(f"--{spec.title}", default=spec.default, help=spec.help, show_default=True, **takes)


def paths(name: str, metavar: str, *, required: bool = True) -> Callable[[F], F]:
    return click.argument(name, nargs=-1, required=required, type=_PATH, metavar=metavar)


def path(name: str, metavar: str) -> Callable[[F], F]:
    return click.argument(name, type=_PATH, metavar=metavar)


def path_flag(name: str, help: Message, **details: Any) -> Callable[[F], F]:
    return click.option(name, type=_PATH, metavar="FILE", help=help, **details)


def _model_names(context: click.Context, parameter: click.Parameter, typed: str) -> list[str]:
    from engine.store.home import Home

    return [name for name in Home().names() if name.startswith(typed)]


model_name = click.argument("name", shell_complete=_model_names)
model_names = click.argument("names", nargs=-1, required=True, metavar="NAME...", shell_complete=_model_names)
