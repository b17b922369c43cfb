"""Runs a file that the user has named. No other code of theirs is ever run."""

import ast
import builtins
import functools
import sys
from contextlib import chdir
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.base.errors import UserError
from engine.plugins import guard
from engine.plugins.blame import Place

#: The bytes of a file, and then of each file beside it that it imports.
Texts = dict[Path, bytes]

#: Each file's module, and what it was made from.
_loaded: dict[Path, tuple[Texts, ModuleType]] = {}
#: What running those files has put in `sys.modules` and `sys.path`, for the files beside them.
_neighbours: set[str] = set()
_folders: set[str] = set()


def module_of(path: Path) -> ModuleType:
    """It is run again if it has changed, so that a student can mend it without leaving the app."""
    texts = texts_of(path)
    if path not in _loaded or _loaded[path][0] != texts:
        _loaded[path] = texts, _run(path, texts)
    return _loaded[path][1]


def texts_of(path: Path) -> Texts:
    if not path.is_file():
        raise UserError(f"There is no plug-in file called {path}.", "Name a Python file.")
    if path.suffix == ".ipynb":
        raise UserError(f"{path.name} is a notebook.", "Put the class in a .py file, or use it from Python.")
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
def statements_in(text: bytes) -> list[ast.stmt]:
    """None of a file that is not Python. To run it will say why."""
    try:
        return ast.parse(text).body
    except (SyntaxError, ValueError):
        return []


@functools.lru_cache(64)
def _imports_in(text: bytes) -> list[tuple[int, list[str]]]:
    """Each module that it may import, as the dots before its name and the parts of that name."""
    found = []
    for node in (node for statement in statements_in(text) for node in ast.walk(statement)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, package = getattr(node, "level", 0), getattr(node, "module", None)
            for alias in node.names:
                parts = (f"{package}.{alias.name}" if package else alias.name).split(".")
                found += [(level, parts[:length]) for length in range(1, len(parts) + 1)]
    return found


def _run(path: Path, texts: Texts) -> ModuleType:
    # The name is not __main__, so the file's own demonstration stays unrun. Nor can it hide a real module.
    module = ModuleType(f"nextword_plugin_{path.stem}")
    module.__file__ = str(path)
    vars(module).update(print=_print_aside, input=guard.refuse_input)
    sys.modules[module.__name__] = module  # a dataclass looks its module up
    _prepare_imports_from(str(path.parent))

    def run() -> None:
        exec(compile(texts[path], path, "exec", dont_inherit=True), vars(module))

    earlier, files = set(sys.modules), set(map(str, texts))
    try:
        with chdir("."):  # if the file moves to another folder, the user's paths would lead astray
            guard.call(run, Place(str(path), 1), "the plug-in", "as the file was read")
    finally:
        new = set(sys.modules) - earlier
        _neighbours.update(name for name in new if getattr(sys.modules.get(name), "__file__", None) in files)
    return module


def _prepare_imports_from(folder: str) -> None:
    """The files beside a plug-in are read afresh. They come after all libraries, and before another's."""
    while _neighbours:
        sys.modules.pop(_neighbours.pop(), None)
    if folder not in sys.path:
        _folders.add(folder)
        sys.path.append(folder)
    for other in _folders.intersection(sys.path) - {folder}:
        sys.path.remove(other)
        sys.path.append(other)


def _print_aside(*values: object, **options: Any) -> None:
    """Standard output is for results, which a script may be reading."""
    builtins.print(*values, **{"file": sys.stderr, **options})  # noqa: T201
