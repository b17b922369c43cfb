"""Looks for the usual mistakes in a user's models, says where to look, and says what it did not check."""

import inspect
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from engine.base.errors import EXPECTED, Abandoned, UserError, describe
from engine.base.formatting import listed
from engine.base.messages import N_, Message, _, sentences
from engine.base.progress import Progress, listening, portion
from engine.corpus.corpus import Corpus
from engine.kinds import with_torch
from engine.plugins.check_counting import counting_checks
from engine.plugins.findings import Check, Finding
from engine.plugins.plugin import ABOUT_SHAPES, Plugin, PluginSource, plugins_in
from engine.plugins.source import defined_in, file_named, module_of, names_in

# Translators: the names of two checks on a student's class.
_RUNS, _IS_A_MODEL = N_("runs"), N_("is a model")
#: The methods that nextword calls, in each shape of model.
_CALLED = {"counting": ("__init__", "train", "prob"), "network": ("__init__", "train", "forward")}

#: What was found, and a sentence for each thing that was not checked.
_Outcome = tuple[list[Finding], list[Message]]


def sorted_out(arguments: Sequence[Any]) -> tuple[list[PluginSource], list[Any]]:
    """The classes and Python files, or the first argument if there is none; and the rest, which are texts."""
    if not arguments:
        raise UserError(_("No file was named."), _("Name a Python file, or a class."))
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


def _code_read_as_text(corpus: Corpus) -> list[Message]:
    """A folder is a text, and only files that were named are run. But the user may have meant otherwise."""
    folders = [Path(source) for source in corpus.summary.sources if Path(source).is_dir()]
    return [
        _(
            "The folder {folder} was read as text. To check its .py files, name each of them.",
            folder=folder.name,
        )
        for folder in folders
        if any(map(_is_code, folder.rglob("*")))
    ]


def _check_source(source: PluginSource, corpus: Corpus, progress: Progress) -> _Outcome:
    try:
        if not isinstance(source, type):
            module_of(file_named(source))
    except EXPECTED as error:
        return [Finding(_name_of(source), _RUNS, False, describe(error).with_flags())], []
    functions = [_("{name} is a function.", name=name) for name in _functions_in(source)]
    try:
        plugins, misfits = plugins_in(source)
    except UserError as error:
        return [Finding(_name_of(source), _IS_A_MODEL, False, error.problem.with_flags())], functions

    findings, not_checked = [], []
    for index, plugin in enumerate(plugins):
        own_progress = portion(progress, index, len(plugins))
        not_checked += [
            _("{name}.{method} is a method that nextword does not call.", name=plugin.name, method=method)
            for method in _uncalled_methods(plugin)
        ]
        with listening(own_progress):
            found, skipped = _check_model(plugin, corpus, own_progress)
        findings += found
        not_checked += skipped
    for misfit in misfits:
        if misfit.is_mistake:
            findings.append(
                Finding(misfit.name, _IS_A_MODEL, False, sentences(misfit.reason, _(ABOUT_SHAPES)))
            )
        else:
            not_checked.append(misfit.reason)
    return findings, [*not_checked, *functions]


def _check_model(plugin: Plugin, corpus: Corpus, progress: Progress) -> _Outcome:
    """It stops at a fault that would spoil the later checks."""
    name, make_checks = plugin.name, counting_checks
    if plugin.shape == "network":
        make_checks = with_torch("engine.plugins.check_network:network_checks")
    progress(0, _("making {name}", name=name))
    try:
        checks: list[Check] = make_checks(plugin, corpus, progress)
    except UserError as error:
        skipped = _(
            "{name} must pass `{check}` before its other checks can be run.", name=name, check=_(_RUNS)
        )
        return [Finding(name, _RUNS, False, error.problem.with_flags())], [skipped]

    detail = _("It can be made, and it takes the text of {corpus}.", corpus=corpus.summary.name)
    findings = [Finding(name, _RUNS, True, detail)]
    for index, each in enumerate(checks):
        progress(index / len(checks), _("{name}: {check}", name=name, check=_(each.name)))
        is_vital = each.is_vital
        try:
            holds, detail = each.run()
        except UserError as error:
            holds, detail = False, error.problem.with_flags()
            is_vital |= isinstance(error, Abandoned)
        findings.append(Finding(name, each.name, holds, detail))
        later = [_("`{check}`", check=_(other.name)) for other in checks[index + 1 :]]
        if is_vital and not holds and later:
            skipped = _(
                "{name} must pass `{check}` before {later} can be run.",
                name=name,
                check=_(each.name),
                later=listed(later),
            )
            return findings, [skipped]
    return findings, []


def _name_of(source: PluginSource) -> str:
    return source.__name__ if isinstance(source, type) else Path(source).name


def _functions_in(source: PluginSource) -> list[str]:
    if isinstance(source, type):
        return []
    return [each.__name__ for each in defined_in(module_of(file_named(source))) if not isinstance(each, type)]


def _uncalled_methods(plugin: Plugin) -> list[str]:
    """The user's own methods, such as a `generate`, that cannot be reached from those that nextword calls."""
    cls = plugin.current_class()
    methods = [
        (name, inspect.unwrap(value))
        for base in cls.__mro__
        if base.__module__ == cls.__module__
        for name, value in vars(base).items()
        if inspect.isfunction(getattr(value, "__wrapped__", value))
    ]
    called = set(_CALLED[plugin.shape])
    for _method in methods:  # no chain of calls is longer
        called = called.union(*(names_in(method.__code__) for name, method in methods if name in called))
    return [name for name in dict(methods) if name not in called and not name.startswith("__")]
