"""One class of a user's that is a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.errors import UserError
from engine.kinds import PLUGIN_PREFIX
from engine.plugins.shapes import SHAPES_IN_WORDS, Misfit, Shape, classes_in, shape_of
from engine.plugins.source import module_of

#: A Python file, or from a notebook the class itself.
PluginSource = str | Path | type


@dataclass(frozen=True)
class Plugin:
    name: str
    shape: Shape
    source: Path | type

    @property
    def stored_as(self) -> str:
        return PLUGIN_PREFIX + self.name

    def current_class(self) -> Any:
        """As its file has it now."""
        if isinstance(self.source, type):
            return self.source
        cls = getattr(module_of(self.source), self.name, None)
        if not isinstance(cls, type) or shape_of(cls) != self.shape:
            raise UserError(f"{self.source.name} no longer has the model {self.name}.", SHAPES_IN_WORDS)
        return cls

    def not_what_trained(self, model: str, difference: str) -> UserError:
        cause = f"{self.name} {difference} when {model} was trained."
        return UserError(cause, "Name the file as it then was, or train a new model.")


def plugins_in(source: PluginSource) -> tuple[list[Plugin], list[Misfit]]:
    """The models, of which there is at least one, and the classes that narrowly are not."""
    if isinstance(source, type):
        classes, where = [source], "That class is no model."
    else:
        source = Path(source).expanduser().absolute()
        classes, where = classes_in(module_of(source)), f"{source.name} has no model."
    plugins, misfits = [], []
    for cls in classes:
        shape = shape_of(cls)
        if isinstance(shape, Misfit):
            misfits.append(shape)
        elif shape:
            plugins.append(Plugin(cls.__name__, shape, source))
    if not plugins:
        raise UserError(" ".join([where, *map(str, misfits)]), SHAPES_IN_WORDS)
    return plugins, misfits
