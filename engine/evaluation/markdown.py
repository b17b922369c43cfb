"""Writes Markdown in which users' text stays text."""

import re
from collections.abc import Iterable

from engine.evaluation.result import Result
from engine.visible import visible


def text(words: str) -> str:
    """Escape whatever could start markup, HTML, an emoji, maths or a link."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", visible(words))
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", escaped)


def block(lines: Iterable[str], language: str = "text") -> str:
    """A code block, with a fence longer than any run of backticks inside it."""
    body = visible("\n".join(lines), lines=True)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", body))])
    return f"{fence}{language}\n{body}\n{fence}"


def table(result: Result) -> str:
    columns = result.shown_columns
    lines = [
        [text(column.title) for column in columns],
        ["---:" if column.format else "---" for column in columns],
        *([text(column.show(row)) for column in columns] for row in result.rows),
    ]
    key = "\n".join(f"- **{text(c.title)}**: {text(c.help)}" for c in columns if c.format)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + f"\n\n{key}"
