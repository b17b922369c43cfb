"""Writes Markdown in which users' text stays text."""

import os
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from engine.base.messages import Message, _, sentences
from engine.base.notes import Note
from engine.base.visible import visible
from engine.lab.report.parts import Commands, Emphasised, Heading, Metrics, Paragraph, Samples
from engine.lab.result import Example, Origin, Result


def paragraph(part: Heading | Paragraph | Emphasised | Metrics | Samples | Commands) -> str:
    match part:
        case Heading(level, title):
            return f"{'#' * level} {_escaped(title)}"
        case Paragraph(words):
            return text(words)
        case Emphasised(template, arguments, rest):
            opening = _(template, **{name: text(value) for name, value in arguments.items()})
            return sentences(opening, Message(text(rest or "")))
        case Metrics(result):
            return table(result)
        case Samples(examples):
            return _samples(examples)
        case Commands(lines):
            return _block(lines, "sh")


def text(words: str | Note) -> str:
    """A paragraph, which cannot be taken for an item of a list."""
    return re.sub(r"^(\d*)([-+.)])(?=\s)", r"\1\\\2", _escaped(str(words)))


def _escaped(words: str) -> str:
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
    lines = [
        [text(column.full_title) for column in columns],
        ["---:" if column.format else "---" for column in columns],
        *([text(column.show(row)) for column in columns] for row in result.shown_rows),
    ]
    key = "\n".join(f"- **{text(title)}**: {text(meaning)}" for title, meaning in Metrics(result).meanings)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines) + f"\n\n{key}"


def _samples(examples: Iterable[Example]) -> str:
    tags = {origin: f"[{origin.label}] " for origin in Origin}
    tag_width = max(map(len, tags.values()))
    entries = []
    for example in examples:
        tag = tags[example.origin].ljust(tag_width) if example.origin else ""
        entry = f"{tag}{example.prompt or ''}{example.text}".strip()
        entries.append(entry.replace("\n", "\n" + " " * tag_width))
    return _block(entries)


def image(title: str, file_name: str) -> str:
    return f"![{text(title)}]({quote(os.fsencode(file_name))})"
