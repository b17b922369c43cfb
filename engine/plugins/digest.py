"""A hash of the code that a user's class runs, which tells whether a stored perplexity is still its own.

It runs none of that code, and neither the code nor a path can be read from it.
"""

import ast
import functools
import hashlib
import inspect
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from types import CodeType

from engine.plugins.shapes import names_in
from engine.plugins.source import statements_in, texts_of

_PLAIN = (bool, int, float, complex, str, bytes, type(None))
_ABOUT_A_CLASS = ("__module__", "__doc__", "__firstlineno__", "__static_attributes__")


def digest_of(name: str, source: Path | type) -> str:
    if isinstance(source, type):
        return _hashed(_parts_of(source, source.__module__, set()))
    return _of_texts(name, *texts_of(source).values())


@functools.lru_cache(64)
def _of_texts(name: str, own: bytes, *imported: bytes) -> str:
    """A comment, or another model in the same file, may change without changing it."""
    statements = _used_by(name, statements_in(own))
    statements += [statement for text in imported for statement in statements_in(text)]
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
