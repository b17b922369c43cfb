"""CSV and TSV, with a comma, a semicolon, a tab or a bar between the cells.

The text is parsed into rows. Then the rows become named columns: past any title, with a header or none.
"""

import csv
import io
import json
import re
from ast import literal_eval
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from statistics import median
from typing import Any, NamedTuple

from engine.base.errors import UserError
from engine.base.hints import Fix, Hint
from engine.base.limits import MAX_CORPUS_BYTES
from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.corpus.formats.content import reading_stage
from engine.corpus.formats.records import (
    NOTICES,
    SPEAKER_NAMES,
    TEXT_NAMES,
    Column,
    Speaker,
    Table,
    plain_name,
    plain_speaker,
    wordiness,
)
from engine.corpus.languages import is_ideograph
from engine.corpus.reading import Selection
from engine.corpus.tally import Category, Item

Row = list[str]

_SEPARATORS = "\t;|,"  # of two that fit equally, the one that is rarer in a sentence
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\n')
_SAMPLE = 100_000  # characters
_EVEN, _QUITE_EVEN = 0.6, 0.95  # shares of the rows that have the same number of cells
_REPORT_EVERY = 20_000  # rows

_NUMBER = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+%-]*(?:[AP]M)?")
_WECHAT_NOTICE = re.compile(r"(?:3|\d\d+)(?:\.0+)?")  # its types of message; 1 is what a person typed
_TITLE_ROWS = 10  # at most so many stand above a table
_ROWS_UNDER_HEADER, _ROWS_FOR_WORDS = 200, 1000  # how many are looked at
_LONGEST_NAME, _LONGEST_WORD = 60, 5  # characters; the latter of Chinese
_ROWS_PER_LABEL = 5
_NEARLY_ALL = 0.9


_ABOVE_THE_TABLE = Category(
    "row above the table",  # not a message
    lambda n: ngettext("{count:,} row above the table", "{count:,} rows above the table", n),
)
_GUESSED_HEADERS = Category(
    "row taken for the header",  # not a message
    lambda n: ngettext("{count:,} row taken for the header", "{count:,} rows taken for the header", n),
)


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
    return _is_table(rows)


def read(name: str, text: str, selection: Selection, progress: Progress) -> Table:
    shape = _shape(text[:_SAMPLE])
    return _table(_parse(name, text, shape, progress), shape.width, shape.separator, selection)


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
    """The rows, by the first way of quoting that fits the whole file.

    One stray quote could swallow the rest of the file, so no way is taken on trust.
    """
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
                    progress(0, reading_stage(name))
        except csv.Error:
            faults.append(line)
            continue
        if not faults or _is_even(rows, shape):
            return rows
    rows = _line_by_line(lines, shape.separator)
    if _is_even(rows, shape):
        return rows
    cause = _(
        "{name} is not a sound table: the quotes of the row at line {line:,} do not close.",
        name=name,
        line=faults[0],
    )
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


def _is_table(rows: Sequence[Row]) -> bool:
    """Whether rows of one width have a column that is named as text, or one of data beside one of words."""
    if any(plain_name(cell) in TEXT_NAMES for cell in rows[0]):
        return True
    columns = list(zip(*rows[1:], strict=True))
    has_data = any(_are_numbers(column) or _are_labels(column) for column in columns)
    return has_data and any(wordiness(column) > len(rows) for column in columns)


def _table(rows: list[Row], width: int, separator: str, selection: Selection) -> Table:
    first = _first_row(rows, width)
    left: list[Item] = [_ABOVE_THE_TABLE.dropped(list(map(separator.join, rows[:first])))]
    rows = rows[first:]
    header = [""] * width
    if _is_header(rows, width, selection):
        header = rows[0]
        rows = [row for row in rows if row != header]  # files that were joined repeat it
        if not _has_known_name(header):
            left.append(_GUESSED_HEADERS.dropped([separator.join(header)]))
    if "StrContent" in header and "Type" in header:
        rows, notices = _without_wechat_notices(rows, header.index("Type"))
        left.append(NOTICES.dropped(list(map(separator.join, notices))))

    names = _names(header)
    fitting = _fitted(rows, len(names), separator)
    cells = [list(map(_as_lines, column)) for column in zip(*fitting, strict=True)] or [[] for _ in names]
    speakers = _speakers(names, cells, selection.speaker)
    columns = {name: Column(name, texts, speakers) for name, texts in zip(names, cells, strict=True)}
    return Table("tsv" if separator == "\t" else "csv", columns, left)


def _has_known_name(row: Row) -> bool:
    return any(plain_name(cell) in (*TEXT_NAMES, *SPEAKER_NAMES) for cell in row)


def _names(header: Row) -> list[str]:
    """A column with no name, or with the name of an earlier one, is called by its number."""
    names, taken = [], set()
    for number, cell in enumerate(header, 1):
        name = " ".join(cell.split()) or str(number)
        names.append(str(number) if name in taken else name)
        taken.add(name)
    return names


def _without_wechat_notices(rows: list[Row], type_place: int) -> tuple[list[Row], list[Row]]:
    """The rows that people typed, and the others."""
    typed, notices = [], []
    for row in rows:
        if len(row) > type_place and _WECHAT_NOTICE.fullmatch(row[type_place]):
            notices.append(row)
        else:
            typed.append(row)
    return typed, notices


def _first_row(rows: Sequence[Row], width: int) -> int:
    """The index of the first row past any title, which a spreadsheet pads with empty cells."""
    if width == 1:
        return 0
    top = rows[:_TITLE_ROWS]
    filled = [sum(map(bool, row)) if len(row) == width else 0 for row in top]
    for number, row in enumerate(top):
        is_title = not any(row[1:]) or filled[number] < min(max(filled) - 1, width / 2 + 1)
        if not is_title:
            return number
    return 0


def _is_header(rows: Sequence[Row], width: int, selection: Selection) -> bool:
    """Whether the first row holds names, and not values like those below it."""
    if len(rows) < 2:
        return bool(rows) and any(plain_name(cell) in TEXT_NAMES for cell in rows[0])
    first = [cell.strip() for cell in rows[0]]
    if _has_known_name(first):
        return not any(_is_sentence(cell) for cell in first)
    below = [row for row in rows[1:_ROWS_UNDER_HEADER] if len(row) == len(first) == width]
    columns = list(zip(first, zip(*below, strict=True), strict=False))
    if numbers := [cell for cell, values in columns if _are_numbers(values)]:
        return not any(_NUMBER.fullmatch(cell) for cell in numbers)
    if any(sum(map(str.isdigit, cell)) > 4 for cell in first):  # an id, and not a name with a year in it
        return False
    is_a_value = any(cell and cell in values for cell, values in columns)
    if columns and selection.knows_annotation and selection.column not in first:
        is_a_value |= _is_like(*max(columns, key=lambda column: wordiness(column[1])))
    over_sentences = any(" " not in cell and _mean_words(values) > 3 for cell, values in columns)
    return not is_a_value and not any(map(_is_sentence, first)) and (width > 1 or over_sentences)


def _is_like(cell: str, values: Sequence[str]) -> bool:
    """Whether it is a phrase among phrases not much longer."""
    is_phrase = (" " in cell and _mean_words(values) >= 3) or sum(map(is_ideograph, cell)) > _LONGEST_WORD
    return is_phrase and len(cell) > median(map(len, values)) / 2


def _is_sentence(cell: str) -> bool:
    return (
        len(cell) > _LONGEST_NAME
        or len(cell.split()) > 4
        or (cell.endswith((".", "!", "。")) and len(cell) > 4)
    )


def _mean_words(values: Sequence[str]) -> float:
    return sum(len(value.split()) for value in values) / len(values)


def _are_numbers(values: Sequence[str]) -> bool:
    filled = [value.strip() for value in values if value.strip()]
    numbers = [value for value in filled if _NUMBER.fullmatch(value)]
    return len(numbers) > _NEARLY_ALL * len(filled)


def _are_labels(values: Sequence[str]) -> bool:
    """Such as spam and ham."""
    distinct = set(values)
    return len(distinct) <= len(values) / _ROWS_PER_LABEL and all(map(str.isidentifier, distinct))


def _as_lines(cell: str) -> str:
    """A list of strings, as data sets keep a recipe's steps."""
    if cell.startswith(('["', "['")):  # as JSON writes it, or as Python does
        is_json = cell.startswith('["') and "', '" not in cell
        with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            return "\n".join(json.loads(cell) if is_json else literal_eval(cell))
    return cell


def _fitted(rows: list[Row], width: int, separator: str) -> list[Row]:
    """The rows, all made as wide as the header.

    A row that is too wide has a separator in its text, with no quotes around it. It is put together again.
    """
    even = [row for row in rows[:_ROWS_FOR_WORDS] if len(row) == width]
    words = [wordiness(column) for column in zip(*even, strict=True)]
    place = words.index(max(words)) if words else width - 1
    fitting = []
    for row in rows:
        while len(row) > width and not row[-1].strip():
            row.pop()
        extra = len(row) - width
        if extra > 0:
            row[place : place + extra + 1] = [separator.join(row[place : place + extra + 1])]
        missing = width - len(row)
        fitting.append(row + [""] * missing)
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
