"""The book stands alone, and its examples run."""

import ast
import doctest
import importlib
import pkgutil
import re
import sys
from pathlib import Path

import pytest

from engine import book
from engine.book.attention import SelfAttention

CHAPTERS = [module.name for module in pkgutil.iter_modules(book.__path__)]
READING_ORDER = re.findall(r"(?m)^ +\d+\. (\w+)\.py", book.__doc__)


def test_the_contents_list_every_chapter():
    assert sorted(READING_ORDER) == sorted(CHAPTERS)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_its_examples_run(chapter):
    failed, attempted = doctest.testmod(importlib.import_module(f"engine.book.{chapter}"))
    assert attempted
    assert not failed


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_it_imports_only_earlier_chapters_numpy_torch_and_the_standard_library(chapter):
    earlier = {f"engine.book.{each}" for each in READING_ORDER[: READING_ORDER.index(chapter)]}
    for node in ast.walk(ast.parse(Path(book.__path__[0], f"{chapter}.py").read_text())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for name in (
                [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]
            ):
                assert name in earlier or name.partition(".")[0] in {
                    "numpy",
                    "torch",
                    *sys.stdlib_module_names,
                }


def test_a_width_that_the_heads_cannot_share_in_pairs_is_refused():
    with pytest.raises(ValueError, match="twice the number of heads"):
        SelfAttention(width=12, heads=4, context_length=2)
