"""Writes Markdown in which users' text stays text."""

import re
from collections.abc import Iterable
from typing import Any

from engine.lab.result import Result
from engine.remarks import Remark
from engine.visible import visible


def text(words: str | Remark) -> str:
    """Escape whatever could start markup, HTML, an emoji, maths or a link."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", visible(str(words)))
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", escaped)


def block(lines: Iterable[str], language: str = "text") -> str:
    """A code block, with a fence longer than any run of backticks inside it."""
    body = visible("\n".join(lines), lines=True)
    longest_run = max(map(len, re.findall("`+", body)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def table(result: Result[Any]) -> str:
    columns = result.shown_columns
    lines = [
        [text(column.title) for column in columns],
        ["---:" if column.format else "---" for column in columns],
        *([text(column.show(row)) for column in columns] for row in result.rows),
    ]
    key = "\n".join(f"- **{text(column.title)}**: {text(column.help)}" for column in columns if column.format)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + f"\n\n{key}"
