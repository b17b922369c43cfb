"""CSV and TSV, with a comma, a semicolon, a tab or a bar between the cells."""

import csv
import io
import re
from collections import Counter
from typing import Any, NamedTuple

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.limits import MAX_CORPUS_BYTES
from engine.base.progress import Progress
from engine.corpus.formats import sheets
from engine.corpus.formats.records import TEXT_NAMES, Table, plain_name
from engine.corpus.formats.sheets import Row
from engine.corpus.reading import Selection

_SEPARATORS = "\t;|,"  # of two that fit equally, the one that is rarer in a sentence
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_SAMPLE = 100_000  # characters
_EVEN, _QUITE_EVEN = 0.6, 0.95  # shares of the rows that have the same number of cells
_REPORT_EVERY = 20_000  # rows


class _Shape(NamedTuple):
    separator: str
    width: int
    #: The share of the rows that are so wide.
    evenness: float


def looks_like(text: str, selection: Selection) -> bool:
    """For a file whose name does not say. Lines of verse with a comma each must not pass for a table."""
    sample = text[:_SAMPLE]
    shape = _shape(sample)
    if shape.width == 1 or shape.evenness < _QUITE_EVEN:
        return False
    rows = [row for row in _rows_of_sample(sample, shape.separator) if len(row) == shape.width]
    after_space = sum(cell.startswith(" ") for row in rows for cell in row)
    if len(rows) < 3 or after_space > len(rows) / 2:
        return False
    return sheets.is_table(rows)


def read(name: str, text: str, selection: Selection, progress: Progress) -> Table:
    shape = _shape(text[:_SAMPLE])
    return sheets.table(_parse(name, text, shape, progress), shape.width, shape.separator, selection)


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

    def fit(shape: _Shape) -> tuple[float, bool, bool, int]:
        is_beside_quotes = sample.count(f'{shape.separator}"') > sample.count("\n") / 2
        return shape.evenness, is_beside_quotes, shape.separator == "\t", shape.width

    best = max(shapes, key=fit, default=one_column)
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
    raise UserError(cause, Hint(Fix.MEND_OR_RAW))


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
