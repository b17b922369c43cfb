"""A user's source code: running a file that they have named, and hashing the code of a class in it.

No other code of theirs is ever run. The hash tells whether a stored perplexity is still that of the class.
Hashing runs none of the code, and neither the code nor a path can be read from a hash.
"""

import ast
import builtins
import functools
import hashlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import chdir, suppress
from importlib.util import decode_source
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.syntax import statements_of
from engine.plugins import guard

#: The bytes of a file, and then of each file beside it that it imports.
Texts = dict[Path, bytes]

#: Each file's module, and what it was made from.
_loaded: dict[Path, tuple[Texts, ModuleType]] = {}
#: What running those files has put in `sys.modules` and `sys.path`, for the files beside them.
_sibling_modules: set[str] = set()
_folders: set[str] = set()

#: The lesson prints each import once, so a step that is copied by itself lacks those of the steps before.
_LESSONS_IMPORTS = {  # not a message
    "math": "import math",
    "Counter": "from collections import Counter",
    "defaultdict": "from collections import defaultdict",
    "torch": "import torch",
    "nn": "import torch.nn as nn",
    "F": "import torch.nn.functional as F",
}
LESSONS_NAMES = ("BigramLM", "RNNLM", "sample_with_temperature", "perplexity", "beam_search")

_STUDENT = re.compile(r"(?m)^STUDENT\b[^=\n]*=(.*)")
_LONGEST_NAME = 100
_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_ABOUT_A_CLASS = ("__module__", "__doc__", "__firstlineno__", "__static_attributes__")


def file_named(source: str | Path) -> Path:
    return Path(source).expanduser().absolute()


def module_of(path: Path) -> ModuleType:
    """The file is run again if it has changed, so that a student can mend it without leaving the app."""
    texts = _texts_of(path)
    if path not in _loaded or _loaded[path][0] != texts:
        _loaded[path] = texts, _run(path, texts)
    return _loaded[path][1]


def keep_as_far_as_it_ran(path: Path) -> bool:
    """Have `module_of` give what a file had defined when it failed. Returns whether it began to run."""
    module = sys.modules.get(_module_name(path))
    if module:
        _loaded[path] = _texts_of(path), module
    return module is not None


def files_imported_by(path: Path) -> list[Path]:
    """Those beside it. Nothing is run."""
    return list(_texts_of(path))[1:]


def _module_name(path: Path) -> str:
    """It is not __main__, so the file's own demonstration stays unrun. Nor can it hide a real module."""
    return f"nextword_plugin_{path.stem}"


def _texts_of(path: Path) -> Texts:
    if path.is_dir():
        raise UserError(_("{path} is a folder.", path=path), _("Name the Python file in it."))
    if not path.is_file():
        raise UserError(_("There is no plug-in file called {path}.", path=path), _("Name a Python file."))
    if path.suffix == ".ipynb":
        hint = _("Put the class in a .py file, or use it from Python.")
        raise UserError(_("{file} is a notebook.", file=path.name), hint)
    texts: Texts = {}
    waiting = [path]
    while waiting:
        file = waiting.pop(0)
        if file not in texts and file.is_file():
            texts[file] = file.read_bytes()
            for level, parts in _imports_in(texts[file]):
                stem = (file.parents[level - 1] if level else path.parent).joinpath(*parts)
                waiting += [stem.with_name(f"{stem.name}.py"), stem / "__init__.py"]
    return texts


@functools.lru_cache(64)
def _statements_in(text: bytes) -> list[ast.stmt]:
    """A file that is not valid Python has none. Running it reports the syntax error."""
    try:
        return statements_of(text)
    except (SyntaxError, ValueError):
        return []


@functools.lru_cache(64)
def _imports_in(text: bytes) -> list[tuple[int, list[str]]]:
    """Each module that it may import, as the dots before its name and the parts of that name."""
    found = []
    for node in (node for statement in _statements_in(text) for node in ast.walk(statement)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None)
            for alias in node.names:
                parts = (f"{package}.{alias.name}" if package else alias.name).split(".")
                found += [(level, parts[:length]) for length in range(1, len(parts) + 1)]
    return found


def supplied_imports(path: Path) -> list[str]:
    """The lesson's imports that a file with a part of the homework needs and lacks. It is run with them."""
    return _imports_lacking(path.read_bytes())


def _imports_lacking(text: bytes) -> list[str]:
    statements = _statements_in(text)
    if not _has_a_part(statements):
        return []
    used, bound = set(), set()
    for node in (node for statement in statements for node in ast.walk(statement)):
        match node:
            case ast.Name(name, ast.Load()):
                used.add(name)
            case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
                bound.add(name)
            case ast.alias(name, alias):
                bound.add(alias or name.partition(".")[0])
    return [] if "*" in bound else [line for name, line in _LESSONS_IMPORTS.items() if name in used - bound]


def _check_encoding(path: Path, text: bytes) -> None:
    """Python's own message would speak of null bytes, or of a codec."""
    with suppress(SyntaxError, UnicodeDecodeError):
        if _statements_in(text) or "\0" not in decode_source(text):
            return
    hint = _("It may be in GBK or UTF-16, or be no Python at all. Save the code again as UTF-8.")
    raise UserError(_("{file} is not UTF-8 text, so Python cannot read it.", file=path.name), hint)


def _run(path: Path, texts: Texts) -> ModuleType:
    _check_encoding(path, texts[path])
    imports = "\n".join(_imports_lacking(texts[path]))
    module = ModuleType(_module_name(path))
    module.__file__ = str(path)
    vars(module).update(print=_print_aside, input=guard.refuse_input)
    sys.modules[module.__name__] = module  # a dataclass looks its module up
    _prepare_imports_from(str(path.parent))

    def run() -> None:
        exec(imports, vars(module))
        exec(compile(texts[path], path, "exec", dont_inherit=True), vars(module))

    occasion = _("This was while the file was being read.")
    earlier, files = set(sys.modules), set(map(str, texts))
    try:
        with chdir("."):  # if the file moves to another folder, the user's paths would lead astray
            guard.call(run, guard.Place(str(path), 1), _("the plug-in"), occasion)
    finally:
        new = set(sys.modules) - earlier
        _sibling_modules.update(
            name for name in new if getattr(sys.modules.get(name), "__file__", None) in files
        )
    return module


def _prepare_imports_from(folder: str) -> None:
    """The files beside a plug-in are read afresh. They come after all libraries, and before another's."""
    while _sibling_modules:
        sys.modules.pop(_sibling_modules.pop(), None)
    if folder not in sys.path:
        _folders.add(folder)
        sys.path.append(folder)
    for other in _folders.intersection(sys.path) - {folder}:
        sys.path.remove(other)
        sys.path.append(other)


def _print_aside(*values: object, **options: Any) -> None:
    """Standard output is for results, which a script may be reading."""
    builtins.print(*values, **{"file": sys.stderr, **options})  # noqa: T201


def student_in(path: Path) -> str | None:
    """The name that a homework file gives as its STUDENT. The file need not be one that can be run."""
    with suppress(OSError, SyntaxError, ValueError, TypeError):
        if found := _STUDENT.search(decode_source(path.read_bytes())):
            name = ast.literal_eval(found[1].strip())
            return " ".join(name.split())[:_LONGEST_NAME] or None if isinstance(name, str) else None
    return None


def defines_a_part(path: Path) -> bool:
    """Whether it has a class or a function of the homework. Nothing is run."""
    return _has_a_part(_statements_in(path.read_bytes()))


def _has_a_part(statements: list[ast.stmt]) -> bool:
    return any(getattr(statement, "name", None) in LESSONS_NAMES for statement in statements)


def imported_parts(path: Path) -> dict[str, Any]:
    """The homework's classes and functions that a file imports from those beside it."""
    named, beside = vars(module_of(path)), set(map(str, files_imported_by(path)))

    def is_beside(part: Any) -> bool:
        functions = vars(part).values() if isinstance(part, type) else [part]
        return any(guard.place_of(each).file in beside for each in functions)

    return {name: named[name] for name in LESSONS_NAMES if is_beside(named.get(name))}


def defined_in(module: ModuleType) -> list[Any]:
    """The classes and functions that a module defines itself, and does not import."""
    return [
        value
        for name, value in vars(module).items()
        if isinstance(value, type) or inspect.isfunction(getattr(value, "__wrapped__", value))
        if value.__module__ == module.__name__ and value.__name__ == name
    ]


def names_in(code: CodeType) -> set[str]:
    """The global names and the attributes that the code mentions."""
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]  # its comprehensions
    return set(code.co_names).union(*map(names_in, inner))


def digest_of(name: str, source: Path | type) -> str:
    """The hash of all the code that the class of this name runs."""
    if isinstance(source, type):
        return _hashed(_parts_of(source, source.__module__, set()))
    return _digest_of_files(name, *_texts_of(source).values())


@functools.lru_cache(64)
def _digest_of_files(name: str, own: bytes, *imported: bytes) -> str:
    """A comment, the student's name or another model in the same file may change without changing it."""
    statements = _used_by(name, _statements_in(own))
    statements += [statement for text in imported for statement in _statements_in(text)]
    return _hashed(map(ast.unparse, statements))


def _used_by(name: str, statements: list[ast.stmt]) -> list[ast.stmt]:
    """All but the classes and functions that nothing leads to."""
    wanted = {name}
    while True:
        used = [statement for statement in statements if _has_an_effect(statement, wanted)]
        named = {node.id for statement in used for node in ast.walk(statement) if isinstance(node, ast.Name)}
        if named <= wanted:
            return used
        wanted |= named


def _has_an_effect(statement: ast.stmt, wanted: set[str]) -> bool:
    if isinstance(statement, ast.ClassDef | ast.FunctionDef):
        return statement.name in wanted or bool(statement.decorator_list)
    if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "STUDENT":
        return "STUDENT" in wanted
    is_demonstration = (
        isinstance(statement, ast.If) and ast.unparse(statement.test) == "__name__ == '__main__'"
    )
    return not is_demonstration


def _parts_of(value: object, module: str, seen: set[int]) -> Iterator[str]:
    """For a class in no file, as in a notebook: its code, and the constants and functions that it uses."""
    if isinstance(value, _PLAIN):
        yield repr(value)
    elif id(value) not in seen:
        if isinstance(value, type) or inspect.isfunction(value):
            seen.add(id(value))
        for inner in _contents(value, module):
            yield from _parts_of(inner, module, seen)


def _contents(value: object, module: str) -> Iterator[object]:
    if isinstance(value, tuple):
        yield from value
    elif isinstance(value, CodeType):
        yield from (value.co_code, value.co_names, value.co_consts)
    elif isinstance(value, type) and value.__module__ == module:
        yield from value.__bases__
        yield from (each for name, each in vars(value).items() if name not in _ABOUT_A_CLASS)
    elif inspect.isfunction(value) and value.__module__ == module:
        yield from (value.__code__, value.__defaults__, *(value.__kwdefaults__ or {}).values())
        yield from map(value.__globals__.get, sorted(names_in(value.__code__)))
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # it is empty
                yield cell.cell_contents
    if isinstance(value, property):
        yield value.fget
    elif callable(value) or isinstance(value, classmethod):
        yield from filter(None, [getattr(value, "__wrapped__", None)])


def _hashed(parts: Iterable[str]) -> str:
    return hashlib.sha256("\n".join(parts).encode(errors="backslashreplace")).hexdigest()[:32]
