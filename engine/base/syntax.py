"""Parses Python source, safely on any thread."""

import ast
import gc
import threading

_PARSING = threading.Lock()


def statements_of(source: str | bytes) -> list[ast.stmt]:
    """The garbage collector is paused meanwhile.

    A collection runs finalisers, and lets other threads run. If one of them parses too, as printing a
    traceback does, Python 3.11.7 and its neighbours raise SystemError here (CPython issue 106905).
    """
    with _PARSING:
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return ast.parse(source).body
        finally:
            if was_collecting:
                gc.enable()
