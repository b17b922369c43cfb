"""Runs a file that the user has named. No other code of theirs is ever run."""

import builtins
import sys
import threading
from pathlib import Path
from types import ModuleType
from typing import Any

from engine.errors import UserError
from engine.plugins.blame import Place, blaming

_lock = threading.RLock()
#: Each file's module, and the bytes from which it was made.
_loaded: dict[Path, tuple[bytes, ModuleType]] = {}


def module_of(path: Path) -> ModuleType:
    """It is run again if it has changed, so that a student can mend it without leaving the app."""
    if not path.is_file():
        raise UserError(f"There is no plug-in file called {path}.", "Name a Python file.")
    if path.suffix == ".ipynb":
        raise UserError(f"{path.name} is a notebook.", "Put the class in a .py file, or use it from Python.")
    source = path.read_bytes()
    with _lock:
        if path not in _loaded or _loaded[path][0] != source:
            _loaded[path] = source, _run(path, source)
        return _loaded[path][1]


def _run(path: Path, source: bytes) -> ModuleType:
    # The name is not __main__, so the file's own demonstration stays unrun. Nor can it hide a real module.
    module = ModuleType(f"nextword_plugin_{path.stem}")
    module.__file__ = str(path)
    vars(module)["print"] = _print_aside
    sys.modules[module.__name__] = module  # a dataclass looks its module up
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # for the files beside it, which come after all others
    with blaming(Place(str(path), 1), "as the file was read"):
        exec(compile(source, path, "exec", dont_inherit=True), vars(module))
    return module


def _print_aside(*values: object, **options: Any) -> None:
    """Standard output is for results, which a script may be reading."""
    builtins.print(*values, **{"file": sys.stderr, **options})  # noqa: T201
