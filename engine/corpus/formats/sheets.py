"""From rows of cells, as people keep them, to named columns: past a title, with a header or none."""

import json
import re
from ast import literal_eval
from collections.abc import Sequence
from contextlib import suppress
from statistics import median

from engine.corpus.formats.content import Tally
from engine.corpus.formats.records import (
    SPEAKER_NAMES,
    TEXT_NAMES,
    Column,
    Speaker,
    Table,
    plain_name,
    plain_speaker,
    tally_of_notices,
    wordiness,
)
from engine.corpus.reading import Selection
from engine.corpus.scripts import is_ideograph

Row = list[str]

_FIGURE = re.compile(r"[-+$€£]?\d[\d\s.,:/TZ+%-]*(?:[AP]M)?")
_WECHAT_NOTICE = re.compile(r"(?:3|\d\d+)(?:\.0+)?")  # its types of message; 1 is what a person typed
_TITLE_ROWS = 10  # at most so many stand above a table
_ROWS_UNDER_HEADER, _ROWS_FOR_WORDS = 200, 1000  # how many are looked at
_LONGEST_NAME, _LONGEST_WORD = 60, 5  # characters; the latter of Chinese
_ROWS_PER_LABEL = 5
_NEARLY_ALL = 0.9


def is_table(rows: Sequence[Row]) -> bool:
    """Whether rows of one width have a column that is named as text, or one of data beside one of words."""
    if any(plain_name(cell) in TEXT_NAMES for cell in rows[0]):
        return True
    columns = list(zip(*rows[1:], strict=True))
    has_data = any(_are_figures(column) or _are_labels(column) for column in columns)
    return has_data and any(wordiness(column) > len(rows) for column in columns)


def table(rows: list[Row], width: int, separator: str, selection: Selection) -> Table:
    first = _first_row(rows, width)
    left: list[Tally | str] = [Tally.of(list(map(separator.join, rows[:first])), "row", "above the table")]
    rows = rows[first:]
    header = [""] * width
    if _is_header(rows, width, selection):
        header = rows[0]
        rows = [row for row in rows if row != header]  # files that were joined repeat it
        if not _has_known_name(header):
            left.append(Tally.of([separator.join(header)], "row", "taken for the header"))
    if "StrContent" in header and "Type" in header:
        rows, notices = _without_wechat_notices(rows, header.index("Type"))
        left.append(tally_of_notices(list(map(separator.join, notices))))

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


def _is_header(rows: Sequence[Row], width: int, selection: Selection) -> bool:
    """Whether the first row holds names, and not values like those below it."""
    if len(rows) < 2:
        return bool(rows) and any(plain_name(cell) in TEXT_NAMES for cell in rows[0])
    first = [cell.strip() for cell in rows[0]]
    if _has_known_name(first):
        return not any(_is_sentence(cell) for cell in first)
    below = [row for row in rows[1:_ROWS_UNDER_HEADER] if len(row) == len(first) == width]
    columns = list(zip(first, zip(*below, strict=True), strict=False))
    if figures := [cell for cell, values in columns if _are_figures(values)]:
        return not any(_FIGURE.fullmatch(cell) for cell in figures)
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


def _are_figures(values: Sequence[str]) -> bool:
    filled = [value.strip() for value in values if value.strip()]
    figures = [value for value in filled if _FIGURE.fullmatch(value)]
    return len(figures) > _NEARLY_ALL * len(filled)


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
