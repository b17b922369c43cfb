"""CSV and TSV, with a comma, a semicolon, a tab or a bar between the cells."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from engine.corpus.formats.content import Content, Tally
from engine.corpus.formats.records import (
    SPEAKER_NAMES,
    TEXT_NAMES,
    Column,
    Speaker,
    from_columns,
    plain_name,
    plain_speaker,
    wordiness,
)
from engine.corpus.reading import Selection
from engine.errors import UserError
from engine.limits import MAX_CORPUS_BYTES
from engine.progress import Progress
from engine.remedies import Action, Remedy

Row = list[str]

_SEPARATORS = "\t;|,"  # of two that fit equally, the one that is rarer in a sentence
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_FIGURE = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+%-]*(?:[AP]M)?")
_SAMPLE = 100_000  # characters
_TITLE_ROWS, _LONGEST_NAME, _ROWS_PER_LABEL = 10, 60, 5
_EVEN, _QUITE_EVEN = 0.6, 0.95  # shares of the rows that have the same number of cells
_REPORT_EVERY = 20_000  # rows


class _Shape(NamedTuple):
    separator: str
    width: int
    #: The share of the rows that are so wide.
    evenness: float


def looks_like(text: str) -> bool:
    """For a file whose name does not say. Lines of verse with a comma each must not pass for a table."""
    sample = text[:_SAMPLE]
    shape = _shape(sample)
    if shape.width == 1 or shape.evenness < _QUITE_EVEN:
        return False
    rows = [row for row in _rows_of_sample(sample, shape.separator) if len(row) == shape.width]
    after_space = sum(cell.startswith(" ") for row in rows for cell in row)
    if len(rows) < 3 or after_space > len(rows) / 2:
        return False
    if any(plain_name(cell) in TEXT_NAMES for cell in rows[0]):
        return True
    columns = list(zip(*rows[1:], strict=True))
    has_data = any(_are_figures(column) or _are_labels(column) for column in columns)
    return has_data and any(wordiness(column) > len(rows) for column in columns)


def read(name: str, text: str, selection: Selection, progress: Progress) -> Content:
    shape = _shape(text[:_SAMPLE])
    rows = _parse(name, text, shape, progress)
    first = _first_row(rows, shape.width)
    left: list[Tally | str] = [Tally(first, "row", "above the table")]
    rows = rows[first:]
    if _is_header(rows, shape.width):
        header = rows[0]
        rows = [row for row in rows if row != header]  # files that were joined repeat it
    else:
        header = [""] * shape.width
    names = [" ".join(cell.split()) or str(number) for number, cell in enumerate(header, 1)]

    fitting = _fitted(rows, len(names), shape.separator)
    cells = [list(map(_as_lines, column)) for column in zip(*fitting, strict=True)] or [[] for _ in names]
    speakers = _speakers(names, cells, selection.speaker)
    columns = [Column(column_name, texts, speakers) for column_name, texts in zip(names, cells, strict=True)]
    return from_columns(name, "tsv" if shape.separator == "\t" else "csv", columns, selection, left)


def _shape(sample: str) -> _Shape:
    """The separator that gives the most rows the same number of cells."""
    first_line = sample.lstrip().partition("\n")[0]
    one_column = _Shape(",", 1, 1.0)
    if plain_name(first_line) in TEXT_NAMES and first_line.strip('" ').isalpha():
        return one_column
    hint = _EXCEL_HINT.match(sample)
    shapes = []
    for separator in hint[1] if hint else _SEPARATORS:
        widths = Counter(map(len, _rows_of_sample(sample, separator)))
        rows = widths.total()
        del widths[1]  # a title, or a note
        for width, count in widths.most_common(1):
            shapes.append(_Shape(separator, width, count / rows))
    best = max(
        shapes, key=lambda shape: (shape.evenness, shape.separator == "\t", shape.width), default=one_column
    )
    has_header = any(plain_name(cell) in TEXT_NAMES for cell in first_line.split(best.separator))
    if has_header and best.separator in first_line and not hint:
        return best._replace(width=len(_rows_of_sample(first_line, best.separator)[0]))
    return best if best.evenness >= _EVEN else one_column


def _rows_of_sample(sample: str, separator: str) -> list[Row]:
    return [row for row in _reader(sample, separator) if any(row)]


def _reader(text: str, separator: str, **quoting: Any) -> Any:
    csv.field_size_limit(MAX_CORPUS_BYTES)
    spaced_quotes = f'{separator} "' in text[:_SAMPLE] and f'{separator}"' not in text[:_SAMPLE]
    return csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=spaced_quotes, **quoting)


def _parse(name: str, text: str, shape: _Shape, progress: Progress) -> list[Row]:
    """By the first way of quoting that fits the whole file. One stray quote could swallow the rest."""
    lines = [line for line in text.split("\n") if line.strip()]
    is_line_a_row = sum(line.count("\t") == shape.width - 1 for line in lines) == len(lines)
    if shape.separator == "\t" and is_line_a_row:
        return _line_by_line(lines, "\t")
    faults = []
    for escape in (None, "\\"):  # a quote inside quotes is doubled, or else escaped
        reader = _reader(text, shape.separator, strict=True, escapechar=escape)
        rows: list[Row] = []
        line = 1
        try:
            for row in reader:
                line = reader.line_num + 1
                if any(map(str.strip, row)):
                    rows.append(row)
                if line % _REPORT_EVERY == 0:
                    progress(0, f"reading {name}")
        except csv.Error:
            faults.append(line)
            continue
        if not faults or _is_even(rows, shape):
            return rows
    rows = _line_by_line(lines, shape.separator)
    if _is_even(rows, shape):
        return rows
    cause = f"{name} is not a sound table: the quotes of the row at line {faults[0]:,} do not close."
    raise UserError(cause, Remedy(Action.MEND_OR_RAW))


def _line_by_line(lines: list[str], separator: str) -> list[Row]:
    """In a line whose quotes do not close, a quote is just a character."""
    rows: list[Row] = []
    for line in lines:
        try:
            rows += csv.reader([line], delimiter=separator, strict=True)
        except csv.Error:
            rows.append(line.split(separator))
    return rows


def _is_even(rows: list[Row], shape: _Shape) -> bool:
    misfits = sum(len(row) != shape.width for row in rows)
    return shape.width == 1 or misfits <= max((1 - _QUITE_EVEN) * len(rows), 1)


def _first_row(rows: Sequence[Row], width: int) -> int:
    """Past any title, which a spreadsheet pads with empty cells."""
    if width == 1:
        return 0
    top = rows[:_TITLE_ROWS]
    filled = [sum(map(bool, row)) if len(row) == width else 0 for row in top]
    for number, row in enumerate(top):
        is_title = not any(row[1:]) or filled[number] < min(max(filled) - 1, width / 2 + 1)
        if not is_title:
            return number
    return 0


def _is_header(rows: Sequence[Row], width: int) -> bool:
    """Whether the first row holds names, and not values like those below it."""
    if len(rows) < 2:
        return bool(rows) and any(plain_name(cell) in TEXT_NAMES for cell in rows[0])
    first = [cell.strip() for cell in rows[0]]
    if any(plain_name(cell) in (*TEXT_NAMES, *SPEAKER_NAMES) for cell in first):
        return not any(_is_sentence(cell) for cell in first)
    below = [row for row in rows[1:200] if len(row) == len(first) == width]
    columns = list(zip(first, zip(*below, strict=True), strict=False))
    if figures := [cell for cell, values in columns if _are_figures(values)]:
        return not any(_FIGURE.fullmatch(cell) for cell in figures)
    if any(sum(map(str.isdigit, cell)) > 4 for cell in first):  # an id, and not a name with a year in it
        return False
    is_repeated = any(cell and cell in values for cell, values in columns)
    over_sentences = any(" " not in cell and _mean_words(values) > 3 for cell, values in columns)
    return not is_repeated and not any(map(_is_sentence, first)) and (width > 1 or over_sentences)


def _is_sentence(cell: str) -> bool:
    return (
        len(cell) > _LONGEST_NAME
        or len(cell.split()) > 4
        or (cell.endswith((".", "!", "。")) and len(cell) > 4)
    )


def _mean_words(values: Sequence[str]) -> float:
    return sum(len(value.split()) for value in values) / len(values)


def _are_figures(values: Sequence[str]) -> bool:
    filled = [value.strip() for value in values if value.strip()]
    return bool(filled) and sum(bool(_FIGURE.fullmatch(value)) for value in filled) > 0.9 * len(filled)


def _are_labels(values: Sequence[str]) -> bool:
    """Such as spam and ham."""
    distinct = set(values)
    return 1 < len(distinct) <= len(values) / _ROWS_PER_LABEL and all(map(str.isidentifier, distinct))


def _as_lines(cell: str) -> str:
    """A list of strings, as data sets keep a recipe's steps."""
    if cell.startswith('["'):
        with suppress(ValueError, TypeError, RecursionError):
            return "\n".join(json.loads(cell))
    return cell


def _fitted(rows: list[Row], width: int, separator: str) -> list[Row]:
    """The rows, all made as wide as the header.

    A row that is too wide has a separator in its text, with no quotes around it. It is put together again.
    """
    even = [row for row in rows[:1000] if len(row) == width]
    words = [wordiness(column) for column in zip(*even, strict=True)]
    place = words.index(max(words)) if words else width - 1
    fitting = []
    for row in rows:
        while len(row) > width and not row[-1].strip():
            row.pop()
        extra = len(row) - width
        if extra > 0:
            row[place : place + extra + 1] = [separator.join(row[place : place + extra + 1])]
        fitting.append(row + [""] * -extra if extra < 0 else row)
    return fitting


def _speakers(names: Sequence[str], cells: Sequence[list[str]], wanted: str | None) -> list[Speaker]:
    """From the column with a name like "author", or else from one that has the speaker who is wanted."""
    by_name = {plain_name(name): column for name, column in zip(names, cells, strict=True)}
    candidates = [by_name[name] for name in SPEAKER_NAMES if name in by_name]
    if wanted is not None:
        having = [
            column
            for column in [*candidates, *cells]
            if plain_speaker(wanted) in map(plain_speaker, set(column))
        ]
        candidates = having + candidates
    if not candidates:
        return [()] * len(cells[0])
    return [(cell.strip(),) if cell.strip() else () for cell in candidates[0]]
