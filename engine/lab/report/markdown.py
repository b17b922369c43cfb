"""Writes Markdown in which users' text stays text."""

import os
import re
from collections.abc import Iterable, Sequence
from typing import Any
from urllib.parse import quote

from engine.base.messages import Message, _, sentences
from engine.base.notes import Note
from engine.base.visible import visible
from engine.base.wrapping import cell_width
from engine.lab.report.parts import (
    Answer,
    Checks,
    Commands,
    Continuations,
    Emphasised,
    Heading,
    Metrics,
    Paragraph,
    Samples,
    Student,
    Words,
)
from engine.lab.result import Example, Origin, Result


def paragraph(part: Words) -> str:
    match part:
        case Heading(level, title):
            return f"{'#' * level} {escaped(title)}"
        case Paragraph(words):
            return text(words)
        case Emphasised(template, arguments, rest):
            opening = _(template, **{name: text(value) for name, value in arguments.items()})
            return sentences(opening, Message(text(rest or "")))
        case Metrics(result):
            return table(result)
        case Checks(checks):
            return _grid(checks.headings, ["---"] * len(checks.headings), checks.rows)
        case Samples(examples):
            return _labelled([(_tag(each), each.text.strip()) for each in examples])
        case Continuations(prompt, by_writer):
            rows = [
                (f"  {name}", f"…{each.text.rstrip()} {_tag(each, only=Origin.COPIED)}")
                for name, each in by_writer.items()
            ]
            return _labelled([(_("prompt"), f"{prompt.strip()}…"), *rows])
        case Student(name):
            label = _("Student:")
            return f"**{label}** {escaped(name or '_' * 8)}"
        case Answer():
            return f"### {part.title}\n\n{part.text}"
        case Commands(lines):
            return _block(lines, "sh")


def text(words: str | Note) -> str:
    """A paragraph, which cannot be taken for an item of a list."""
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", escaped(str(words)))


def escaped(words: str) -> str:
    """Escape whatever could start markup, HTML, an emoji, maths or a link."""
    return re.sub(r"[\\`*_\[\]<>|&~#$@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", visible(words))


def _block(lines: Iterable[str], language: str = "text") -> str:
    """A code block, with a fence longer than any run of backticks inside it."""
    body = visible("\n".join(lines), lines=True)
    longest_run = max(map(len, re.findall("`+", body)), default=0)
    fence = "`" * max(longest_run + 1, 3)
    return f"{fence}{language}\n{body}\n{fence}"


def table(result: Result[Any]) -> str:
    columns = result.shown_columns
    grid = _grid(
        [column.full_title for column in columns],
        ["---:" if column.format else "---" for column in columns],
        [[column.show(row) for column in columns] for row in result.shown_rows],
    )
    terms = ((f"- **{text(title)}**", text(meaning)) for title, meaning in Metrics(result).meanings)
    key = "\n".join(_("{term}: {meaning}", term=term, meaning=meaning) for term, meaning in terms)
    return f"{grid}\n\n{key}"


def _grid(headings: Sequence[str], alignments: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [map(text, headings), alignments, *(map(text, row) for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def _tag(example: Example, only: Origin | None = None) -> str:
    return f"[{example.origin.label}]" if example.origin and only in (None, example.origin) else ""


def _labelled(rows: Sequence[tuple[str, str]]) -> str:
    """Each text after its label. None begins a line, where it could be taken for a heading."""
    margin = max((cell_width(label) for label, _text in rows), default=0) + 1
    lines = [
        label + " " * (margin - cell_width(label)) + words.replace("\n", "\n" + " " * margin)
        for label, words in rows
    ]
    return _block(map(str.rstrip, lines))


def image(title: str, file_name: str) -> str:
    return f"![{text(title)}]({quote(os.fsencode(file_name))})"
