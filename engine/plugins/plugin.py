"""One class of a user's that is a model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import UserError
from engine.kinds import PLUGIN_PREFIX
from engine.plugins.digest import digest_of
from engine.plugins.shapes import SHAPES_IN_WORDS, Misfit, Shape, shape_of, shapes_in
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
        shape = shape_of(cls) if isinstance(cls, type) else None
        if isinstance(shape, Misfit):
            raise UserError(f"{self.source.name} has changed: {shape}", SHAPES_IN_WORDS)
        if shape != self.shape:
            raise UserError(f"{self.source.name} no longer has the model {self.name}.", SHAPES_IN_WORDS)
        return cls

    def digest(self) -> str:
        """Of its code as it is now."""
        return digest_of(self.name, self.source)

    def not_what_trained(self, model: str, difference: str) -> UserError:
        cause = f"{self.name} {difference} when {model} was trained."
        return UserError(cause, "Name the file as it then was, or train a new model.")


def plugins_in(source: PluginSource) -> tuple[list[Plugin], list[Misfit]]:
    """The models, of which there is at least one, and the other classes."""
    if isinstance(source, type):
        shapes, where = {source.__name__: shape_of(source)}, "That class is no model."
    else:
        source = file_named(source)
        shapes, where = shapes_in(module_of(source)), f"{source.name} has no model."
    plugins = [Plugin(name, shape, source) for name, shape in shapes.items() if not isinstance(shape, Misfit)]
    misfits = [shape for shape in shapes.values() if isinstance(shape, Misfit)]
    if not plugins:
        raise UserError(" ".join([where, *map(str, misfits)]), SHAPES_IN_WORDS)
    return plugins, misfits


def file_named(source: str | Path) -> Path:
    return Path(source).expanduser().absolute()
