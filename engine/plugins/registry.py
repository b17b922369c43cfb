"""Enters a user's classes in the table of kinds, for as long as this process lasts.

Every command looks here, and few have a plug-in, so the rest of the package is imported with the first.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.assignments import assignments
from engine.base.errors import UserError
from engine.base.messages import _
from engine.kinds import KINDS, UNUSABLE, Kind, PluginSettings, with_torch

if TYPE_CHECKING:
    from engine.plugins.plugin import Plugin, PluginSource

ENVIRONMENT = "NEXTWORD_PLUGINS"

#: Each file or class that has been plugged in, the latest last.
SOURCES: list[PluginSource] = []
#: The file of each kind that came from one.
_files: dict[str, Path] = {}


def named_in_environment() -> list[str]:
    return [path for path in os.environ.get(ENVIRONMENT, "").split(os.pathsep) if path]


def plug_in(source: PluginSource) -> list[str]:
    """Returns the names of the new kinds. A class takes the place of an earlier one of its name."""
    from engine.plugins.plugin import plugins_in
    from engine.plugins.source import file_named

    plugins, misfits = plugins_in(source)
    UNUSABLE.update({misfit.name: misfit.reason for misfit in misfits})
    for plugin in plugins:
        earlier_file = file_of(plugin.name)
        if isinstance(plugin.source, Path):
            if earlier_file and earlier_file.resolve() != plugin.source.resolve():
                cause = _(
                    "{first} and {second} both have a model called {name}.",
                    first=earlier_file,
                    second=plugin.source,
                    name=plugin.name,
                )
                raise UserError(cause, _("Rename one of the classes."))
            _files[plugin.name] = plugin.source
        else:
            _files.pop(plugin.name, None)
        KINDS[plugin.name] = _kind_of(plugin)
    source = source if callable(source) else file_named(source)
    SOURCES[:] = [*(each for each in SOURCES if _identity(each) != _identity(source)), source]
    return [plugin.name for plugin in plugins]


def _identity(source: PluginSource) -> object:
    return source.__name__ if callable(source) else source


def file_of(kind: str) -> Path | None:
    return _files.get(kind) if kind in KINDS else None


def files() -> list[Path]:
    """All the files that are plugged in."""
    return list(dict.fromkeys(filter(None, map(file_of, KINDS))))


def _kind_of(plugin: Plugin) -> Kind:
    from engine.plugins import counting
    from engine.plugins.constructor import NetworkConstructor

    shared: dict[str, Any] = {"digest": plugin.digest, "check_arguments": _argument_check(plugin)}
    if plugin.shape == "counting":
        load, train = partial(counting.load, plugin), partial(counting.train, plugin)
        return Kind(plugin.stored_as, load, train, PluginSettings, **shared)
    return Kind(
        stored_as=plugin.stored_as,
        load=partial(with_torch("engine.plugins.network:load"), plugin),
        train=partial(with_torch("engine.plugins.network:train"), plugin),
        settings=NetworkConstructor(plugin.current_class()).settings(),
        is_network=True,
        **shared,
    )


def _argument_check(plugin: Plugin) -> Callable[[Sequence[str]], None]:
    """It runs none of the user's code. If the file has changed, the run reads it again and checks."""
    constructor, digest = plugin.constructor(), plugin.digest()

    def check(words: Sequence[str]) -> None:
        if plugin.digest() == digest:
            constructor.check(assignments(words))

    return check
