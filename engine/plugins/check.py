"""Looks for the usual mistakes in a user's code, says where to look, and says what it did not check."""

import importlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.base.assignments import as_words, assignments
from engine.base.errors import EXPECTED, Abandoned, UserError, describe
from engine.base.formatting import listed
from engine.base.messages import N_, Message, _, sentences
from engine.base.progress import listening, portion
from engine.corpus.corpus import Corpus
from engine.kinds import check_room_for_torch
from engine.plugins.findings import Check, Finding, Setting
from engine.plugins.functions import BEAM_SEARCH, PERPLEXITY, SAMPLER, Function, functions_in
from engine.plugins.plugin import ABOUT_SHAPES, MAKES_A_STATE, Plugin, PluginSource, plugins_in
from engine.plugins.source import LESSONS_NAMES, defined_in, file_named, module_of, names_in, supplied_imports

# Translators: the names of two checks on a student's class.
RUNS, _IS_A_MODEL = N_("runs"), N_("is a model")
#: The lesson's name for a model of each shape.
LESSONS_CLASSES = {"counting": "BigramLM", "network": "RNNLM"}

#: The file that has the `Checker` and the `CHECKS` for each shape of model, and for each function.
_CHECKED_BY = {
    "counting": "check_counting",
    "network": "check_network",
    SAMPLER: "check_sampler",
    PERPLEXITY: "check_perplexity",
    BEAM_SEARCH: "check_beam",
}
_TUPLE_FOR_A_TENSOR = "must be Tensor, not tuple"  # not a message: torch says it
_WITH_TORCH = ("network", SAMPLER, PERPLEXITY)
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
    return callable(argument) or (isinstance(argument, str | Path) and str(argument).lower().endswith(".py"))


def check(sources: Sequence[PluginSource], setting: Setting) -> list[Finding]:
    findings, code_in_text = [], _code_read_as_text(setting.corpus)
    for index, source in enumerate(sources):
        own_progress = portion(setting.progress, index, len(sources))
        with listening(own_progress):
            found, not_checked = _check_source(source, replace(setting, progress=own_progress))
        file = None if callable(source) else str(source)
        findings += [replace(each, file=file, not_checked=(*not_checked, *code_in_text)) for each in found]
    return findings


def names_of_checks(kind: str) -> list[str]:
    """The homework's. `kind` is a shape of model, or a function's name."""
    return [RUNS, *(each.name for each in _checks_for(kind).CHECKS)]


def check_one(subject: Plugin | Function, setting: Setting) -> Iterator[Finding | Message]:
    """Yield each finding. If a fault would spoil later checks, yield a sentence that says which."""
    module = _checks_for(subject.shape if isinstance(subject, Plugin) else subject.name)
    checks = [each for each in module.CHECKS if setting.is_homework or not each.is_homeworks]
    for each in _run_checks(subject, module.Checker, checks, setting):
        yield replace(each, out_of=1 + len(checks)) if isinstance(each, Finding) else each


def _run_checks(
    subject: Plugin | Function, make_checker: Any, checks: list[Check], setting: Setting
) -> Iterator[Finding | Message]:
    name, progress = subject.name, setting.progress
    progress(0, _("making {name}", name=name))
    try:
        if isinstance(subject, Plugin):
            setting = replace(setting, arguments=_arguments_for(subject, setting.arguments))
            subject.check_arguments(setting.arguments)
        checker = make_checker(subject, setting)
    except UserError as error:
        runs = Check(RUNS, make_checker, if_it_raises=getattr(make_checker, "IF_IT_RAISES", ""))
        yield (failure := _failure(name, runs, error))
        if not failure.is_unwritten:
            yield _(
                "{name} must pass `{check}` before its other checks can be run.", name=name, check=_(RUNS)
            )
        return
    yield Finding(name, RUNS, True, checker.runs)

    waiting = list(checks)
    while waiting:
        each = waiting.pop(0)
        progress(checks.index(each) / len(checks), _("{name}: {check}", name=name, check=_(each.name)))
        try:
            verdict = each.run(checker)
            finding, is_slip = Finding(name, each.name, verdict.holds, verdict.detail), verdict.is_slip
        except UserError as error:
            finding, is_slip = _failure(name, each, error), False
        yield finding
        is_vital = each.is_vital or finding.has_timed_out
        spoiled = [other for other in waiting if is_vital or each.name in other.after]
        if spoiled and not (finding.holds or is_slip):
            waiting = [other for other in waiting if other not in spoiled]
            yield _(
                "{name} must pass `{check}` before {later} can be run.",
                name=name,
                check=_(each.name),
                later=listed([_("`{check}`", check=_(other.name)) for other in spoiled]),
            )


def homework_classes(path: Path) -> dict[str, Plugin]:
    """By shape: the class that has the lesson's name, or else the first of that shape."""
    in_file, found = vars(module_of(path)), dict[str, Plugin]()
    plugins, _misfits = plugins_in(path)
    for plugin in plugins:
        if plugin.shape not in found or in_file[plugin.name] is in_file.get(LESSONS_CLASSES[plugin.shape]):
            found[plugin.shape] = plugin
    return found


def _checks_for(kind: str) -> ModuleType:
    if kind in _WITH_TORCH:
        check_room_for_torch()
    return importlib.import_module(f"engine.plugins.{_CHECKED_BY[kind]}")


def _failure(name: str, check: Check, error: UserError) -> Finding:
    has_timed_out = isinstance(error, Abandoned)
    raised = None if has_timed_out else error.__cause__
    is_unwritten = check.name == RUNS and isinstance(raised, NotImplementedError)
    hint = _(check.if_it_raises) if check.if_it_raises and raised and not is_unwritten else None
    if not hint and _TUPLE_FOR_A_TENSOR in str(raised):
        hint = _("A recurrent layer returns a pair. Unpack it: `out, hidden = self.lstm(x, hidden)`.")
    detail = sentences(hint, error.problem.with_flags())
    return Finding(name, check.name, False, detail, has_timed_out=has_timed_out, is_unwritten=is_unwritten)


def _arguments_for(plugin: Plugin, arguments: Sequence[str]) -> tuple[str, ...]:
    """Each class of a file gets those that it takes."""
    takes = plugin.constructor().takes
    return as_words({name: value for name, value in assignments(arguments).items() if takes(name)})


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


def _check_source(source: PluginSource, setting: Setting) -> _Outcome:
    name = source.__name__ if callable(source) else Path(source).name
    try:
        functions = functions_in(source)
    except EXPECTED as error:
        return [Finding(name, RUNS, False, describe(error).with_flags())], []
    others = [_("{name} is a function.", name=each) for each in _uncalled_functions(source, functions)]
    others += [
        _("It needs `{line}` to run outside nextword, which supplied that line.", line=line)
        for line in ([] if callable(source) else supplied_imports(file_named(source)))
    ]
    try:
        plugins, misfits = plugins_in(source)
    except UserError as error:
        return [Finding(name, _IS_A_MODEL, False, error.problem.with_flags())], others

    is_homework = any(each.misfit is None for each in functions.values())
    if plugins and not is_homework:  # its `perplexity` or `beam_search` only shares the lesson's name
        others += [each.misfit for each in functions.values() if each.misfit]
        functions = {}
    findings, not_checked = [], []
    subjects: list[Plugin | Function] = [*plugins, *functions.values()]
    for index, subject in enumerate(subjects):
        own_progress = portion(setting.progress, index, len(subjects))
        is_lessons = is_homework and subject.name in LESSONS_CLASSES.values()
        with listening(own_progress):
            outcomes = list(
                check_one(subject, replace(setting, progress=own_progress, is_homework=is_lessons))
            )
        findings += [each for each in outcomes if isinstance(each, Finding)]
        not_checked += [
            _("{name}.{method} is a method that nextword does not call.", name=subject.name, method=method)
            for method in (_uncalled_methods(subject) if isinstance(subject, Plugin) else ())
        ]
        not_checked += [each for each in outcomes if isinstance(each, Message)]
    for misfit in misfits:
        if misfit.is_mistake:
            detail = sentences(misfit.reason, _(ABOUT_SHAPES))
            findings.append(Finding(misfit.name, _IS_A_MODEL, False, detail))
        else:
            not_checked.append(misfit.reason)
    if not callable(source) and "STUDENT" in vars(module_of(file_named(source))):
        present = {each.name for each in [*subjects, *misfits]}
        present |= {LESSONS_CLASSES[plugin.shape] for plugin in plugins}
        not_checked += [_("{name} is missing.", name=name) for name in LESSONS_NAMES if name not in present]
    not_checked += [
        _("No class of it has an argument called {argument}.", argument=argument)
        for argument in assignments(setting.arguments)
        if not any(plugin.constructor().takes(argument) for plugin in plugins)
    ]
    return findings, [*not_checked, *others]


def _uncalled_functions(source: PluginSource, checked: Mapping[str, Function]) -> list[str]:
    """Those of a file that are not checked, and that no class and no checked function leads to."""
    if callable(source):
        return []
    defined = defined_in(module_of(file_named(source)))
    methods = [value for each in defined if isinstance(each, type) for value in vars(each).values()]
    called = set(checked).union(*(names_in(each.__code__) for each in methods if inspect.isfunction(each)))
    return _unreached([(each.__name__, each) for each in defined if not isinstance(each, type)], called)


def _uncalled_methods(plugin: Plugin) -> list[str]:
    """The user's own methods, such as a `generate`, that cannot be reached from those that nextword calls."""
    cls = plugin.current_class()
    methods = [
        (name, value)
        for base in cls.__mro__
        if base.__module__ == cls.__module__
        for name, value in vars(base).items()
        if inspect.isfunction(getattr(value, "__wrapped__", value))
    ]
    unreached = _unreached(methods, set(_CALLED[plugin.shape]))
    return [name for name in unreached if not name.startswith("__") and not MAKES_A_STATE.fullmatch(name)]


def _unreached(functions: Sequence[tuple[str, Any]], called: set[str]) -> list[str]:
    for _function in functions:  # no chain of calls is longer
        reached = (inspect.unwrap(function) for name, function in functions if name in called)
        called = called.union(*(names_in(function.__code__) for function in reached))
    return [name for name in dict(functions) if name not in called]
