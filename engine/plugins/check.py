"""Looks for the usual mistakes in a user's models, says where to look, and says what it did not check."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.base.errors import EXPECTED, Abandoned, UserError, describe
from engine.base.progress import Progress, listening, portion
from engine.corpus.corpus import Corpus
from engine.kinds import with_torch
from engine.plugins.check_counting import counting_checks
from engine.plugins.findings import Check, Finding
from engine.plugins.plugin import Plugin, PluginSource, file_named, plugins_in
from engine.plugins.shapes import SHAPES_IN_WORDS, defined_in, names_in
from engine.plugins.source import module_of

_CALLED = {"counting": ("__init__", "train", "prob"), "network": ("__init__", "train", "forward")}


def sorted_out(arguments: Sequence[Any]) -> tuple[list[PluginSource], list[Any]]:
    """The classes and Python files, or the first argument if there is none; and the rest, which are texts."""
    if not arguments:
        raise UserError("No file was named.", "Name a Python file, or a class.")
    plugins = list(dict.fromkeys(filter(_is_code, arguments)))
    if not plugins:
        return [arguments[0]], list(arguments[1:])
    return plugins, [each for each in arguments if not _is_code(each)]


def _is_code(argument: object) -> bool:
    return isinstance(argument, type) or (
        isinstance(argument, str | Path) and str(argument).lower().endswith(".py")
    )


def check(sources: Sequence[PluginSource], corpus: Corpus, progress: Progress) -> list[Finding]:
    findings, code_in_text = [], _code_read_as_text(corpus)
    for index, source in enumerate(sources):
        own_progress = portion(progress, index, len(sources))
        with listening(own_progress):
            found, not_checked = _check_source(source, corpus, own_progress)
        file = None if isinstance(source, type) else str(source)
        findings += [replace(each, file=file, not_checked=(*not_checked, *code_in_text)) for each in found]
    return findings


def _code_read_as_text(corpus: Corpus) -> list[str]:
    """A folder is a text, and only files that were named are run. But the user may have meant otherwise."""
    folders = [Path(source) for source in corpus.summary.sources if Path(source).is_dir()]
    return [
        f"The folder {folder.name} was read as text. To check its .py files, name each of them."
        for folder in folders
        if any(map(_is_code, folder.rglob("*")))
    ]


def _check_source(
    source: PluginSource, corpus: Corpus, progress: Progress
) -> tuple[list[Finding], list[str]]:
    """What was found, and a sentence for each thing that was not checked."""
    try:
        if not isinstance(source, type):
            module_of(file_named(source))
    except EXPECTED as error:
        return [Finding(_name_of(source), "runs", False, str(describe(error)))], []
    functions = [f"{name} is a function." for name in _functions_in(source)]
    try:
        plugins, misfits = plugins_in(source)
    except UserError as error:
        return [Finding(_name_of(source), "is a model", False, str(error))], functions

    findings, not_checked = [], []
    for index, plugin in enumerate(plugins):
        own_progress = portion(progress, index, len(plugins))
        not_checked += [
            f"{plugin.name}.{name} is a method that nextword does not call."
            for name in _uncalled_methods(plugin)
        ]
        with listening(own_progress):
            found, skipped = _check_model(plugin, corpus, own_progress)
        findings += found
        if skipped:
            not_checked.append(f"{plugin.name} must pass `{found[-1].check}` before {skipped} can be run.")
    for misfit in misfits:
        if misfit.is_mistake:
            findings.append(Finding(misfit.name, "is a model", False, f"{misfit} {SHAPES_IN_WORDS}"))
        else:
            not_checked.append(str(misfit))
    return findings, [*not_checked, *functions]


def _check_model(plugin: Plugin, corpus: Corpus, progress: Progress) -> tuple[list[Finding], str]:
    """What was found, and the names of the checks that a fault would have spoiled."""
    make_checks = counting_checks
    if plugin.shape == "network":
        make_checks = with_torch("engine.plugins.check_network:network_checks")
    progress(0, f"making {plugin.name}")
    try:
        checks: list[Check] = make_checks(plugin, corpus, progress)
    except UserError as error:
        return [Finding(plugin.name, "runs", False, str(error))], "its other checks"

    findings = [
        Finding(plugin.name, "runs", True, f"It can be made, and it takes the text of {corpus.summary.name}.")
    ]
    for index, each in enumerate(checks):
        progress(index / len(checks), f"{plugin.name}: {each.name}")
        is_vital = each.is_vital
        try:
            holds, detail = each.run()
        except UserError as error:
            holds, detail = False, str(error)
            is_vital |= isinstance(error, Abandoned)
        findings.append(Finding(plugin.name, each.name, holds, detail))
        if is_vital and not holds:
            return findings, ", ".join(f"`{later.name}`" for later in checks[index + 1 :])
    return findings, ""


def _name_of(source: PluginSource) -> str:
    return source.__name__ if isinstance(source, type) else Path(source).name


def _functions_in(source: PluginSource) -> list[str]:
    if isinstance(source, type):
        return []
    return [each.__name__ for each in defined_in(module_of(file_named(source))) if not isinstance(each, type)]


def _uncalled_methods(plugin: Plugin) -> list[str]:
    """Those of the user's own, such as a `generate`, to which none that nextword calls leads."""
    cls = plugin.current_class()
    methods = [
        (name, inspect.unwrap(value))
        for base in cls.__mro__
        if base.__module__ == cls.__module__
        for name, value in vars(base).items()
        if inspect.isfunction(getattr(value, "__wrapped__", value))
    ]
    called = set(_CALLED[plugin.shape])
    for _ in methods:  # no chain of calls is longer
        called = called.union(*(names_in(method.__code__) for name, method in methods if name in called))
    return [name for name in dict(methods) if name not in called and not name.startswith("__")]
