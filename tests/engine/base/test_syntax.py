import ast
import gc

import pytest

from engine.base.syntax import statements_of


def test_a_finaliser_that_parses_does_not_break_a_parse():
    armed = [True]

    class Garbage:
        def __init__(self):
            self.cycle = self

        def __del__(self):
            if armed:
                (lambda: ast.parse("1"))()  # from another depth of the stack
                Garbage()

    Garbage()
    try:
        assert len(statements_of("x = [f(1), g(2)]\n" * 2000)) == 2000
    finally:
        armed.clear()


def test_the_collector_runs_again_after_a_syntax_error():
    with pytest.raises(SyntaxError):
        statements_of("def")
    assert gc.isenabled()
