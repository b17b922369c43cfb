"""The view that shows the book's code behind what is on screen."""

import io
import keyword
import re
import tokenize
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.messages import _
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.excerpts import Excerpt, Excerpts, Topic, excerpts
from engine.store.names import model_and_step
from tui import actions
from tui.bindings import bindings
from tui.jobs import Job
from tui.style import ACCENT, KEY, MUTED, WARN, dotted, line, rule, wrap
from tui.widgets.pager import Reader

if TYPE_CHECKING:
    from engine.workspace import Workspace

# Without colour, bold and italic still set keywords and comments apart.
_KEYWORD, _DEFINED = "bold magenta", "bold cyan"  # not a message
_COMMENT, _DOCSTRING = "italic yellow", "italic green"  # not a message
_STYLES = {tokenize.STRING: "green", tokenize.NUMBER: "cyan", tokenize.COMMENT: _COMMENT}
_EQUATION = "bold green"  # not a message
_MARGIN_WIDTH = 5  # a line's number, and the bar beside a function that is lit
_NARROWEST_COLUMN = 86
_FULL_LINE = 70  # characters; a shorter line of prose ends its paragraph
_HANGING_INDENT = 4
#: Where a line of code is best broken: before a comment, after a comma or before a connective,
#: after a bracket, or at any space.
_BREAKS = (r"(?<=\S)(?=  # )", r"(?<=, )|(?<= )(?=(?:or|and|if|for|\+) )", r"(?<=\()(?!\))", r"(?<=\S )")


class CodeView(Reader):
    BINDINGS = bindings(actions.CODE)

    def __init__(self, topic: Topic, workspace: "Workspace | None", model: str) -> None:
        super().__init__(_("The code"), lambda width: [], least_column=_NARROWEST_COLUMN)
        self._topic, self._workspace, self._model = topic, workspace, model
        self._excerpts = Excerpts([], None)
        #: The coloured lines of each chapter, by its path.
        self._chapters: dict[str, list[Text]] = {}
        self._index, self._shows_chapter = 0, False
        self.takes_keys.clear()

    def on_mount(self) -> None:
        Job(self, self._read, self._begin, self._fail)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("turn", "chapter") or bool(self._excerpts.functions)

    def action_turn(self, change: int) -> None:
        self._index = (self._index + change) % len(self._excerpts.functions)
        self._shows_chapter = False
        self._show()

    def action_chapter(self) -> None:
        self._shows_chapter = not self._shows_chapter
        self._show()

    def _read(self, progress: Progress) -> Excerpts:
        """On a thread of its own. A model may still be in use after it has been deleted."""
        is_stored = self._workspace and model_and_step(self._model)[0] in self._workspace.home.names()
        found = excerpts(
            self._topic, self._workspace.listing(self._model) if self._workspace and is_stored else None
        )
        chapters = {excerpt.path: excerpt.chapter for excerpt in found.functions}
        self._chapters = {path: coloured(source) for path, source in chapters.items()}
        return found

    def _begin(self, found: Excerpts) -> None:
        self._excerpts = found
        self._show()
        self.takes_keys.set()
        self.refresh_bindings()

    def _fail(self, problem: Note) -> None:
        self.complain(problem)
        self.takes_keys.set()

    def _show(self) -> None:
        functions, caveat = self._excerpts
        excerpt = functions[self._index]
        chapter = self._chapters[excerpt.path]
        related = functions[self._index + 1 :] + functions[: self._index]

        def content(width: int) -> list[Text]:
            if self._shows_chapter:
                return listing(chapter, range(1, len(chapter) + 1), excerpt.lines, width)
            summary = _summary(excerpt, width)
            rows = summary + listing(chapter, excerpt.lines, excerpt.lines, width)
            if len(rows) >= self.pager.size.height:
                rows = summary + listing(chapter, excerpt.lines, excerpt.lines, width, in_brief=True)
            for other in related:
                where = line((f"{other.path}:{other.lines.start}", MUTED))
                rows += [Text(), rule(dotted([(other.name, "bold"), where]), width), *_summary(other, width)]
                rows += listing(self._chapters[other.path], other.lines, range(0), width)
            return rows

        self.pager.show(content, top=0)
        place = _("{number} of {total}", number=self._index + 1, total=len(functions))
        title = [excerpt.name, f"{excerpt.path}:{excerpt.lines.start}", place]
        self.box.border_title = dotted([excerpt.path] if self._shows_chapter else title)
        following = functions[(self._index + 1) % len(functions)].name
        onward = _("{key} shows {function}.", key=actions.ACTIONS["next_function"].key, function=following)
        self.hints.show(onward, line((caveat, WARN)) if caveat and self._index == 0 else Text())


def _summary(excerpt: Excerpt, width: int) -> list[Text]:
    return wrap(words, width, "bold") if (words := excerpt.translated_summary) else []


def coloured(source: str) -> list[Text]:
    """The lines of a Python file, with its syntax in the terminal's own colours."""
    lines = [Text(each) for each in source.splitlines()]
    previous = ""
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        style = _STYLES.get(token.type, "")
        if token.type == tokenize.STRING and token.string.startswith(('"""', 'r"""')):
            style = _DOCSTRING
        elif token.type == tokenize.NAME and keyword.iskeyword(token.string):
            style = _KEYWORD
        elif previous in ("def", "class"):
            style = _DEFINED
        previous = token.string
        (first, start), (last, stop) = token.start, token.end
        for number in range(first, last + 1) if style else ():
            is_displayed = style == _DOCSTRING and _indent(lines[number - 1]) > start
            lines[number - 1].stylize(
                _EQUATION if is_displayed else style,
                start if number == first else 0,
                stop if number == last else None,
            )
    return lines


def listing(
    chapter: Sequence[Text], numbers: range, lit: range, width: int, in_brief: bool = False
) -> list[Text]:
    """Those lines of a chapter, numbered from 1. A method loses its class's indentation.

    `in_brief` cuts a docstring down to its summary and its equations.
    """
    margin = _indent(chapter[numbers.start - 1])
    labelled: list[tuple[str, Text, bool]] = []
    for number, lines in _paragraphs([chapter[each - 1][margin:] for each in numbers], numbers.start):
        if not (in_brief and all(map(_is_remark, lines))):
            labelled += [(*row, number in lit) for row in _fitted(lines, number, width - _MARGIN_WIDTH)]
        elif labelled[-1][0] != "…":
            labelled.append(("…", Text(), number in lit))
    return [
        line(
            (f"{label:>{_MARGIN_WIDTH - 2}} ", KEY if is_lit else MUTED),
            ("▎" if is_lit else " ", ACCENT),
            row,
        )
        for label, row, is_lit in labelled
    ]


def _fitted(paragraph: Sequence[Text], number: int, width: int) -> list[tuple[str, Text]]:
    """Its rows, each with what stands in the margin."""
    if _is_prose(paragraph[0]) and any(each.cell_len > width for each in paragraph):
        return [("" if index else str(number), row) for index, row in enumerate(_refilled(paragraph, width))]
    return [
        ("↪" if index else str(own), row)
        for own, code in enumerate(paragraph, number)
        for index, row in enumerate(wrapped(code, width))
    ]


def _paragraphs(lines: Sequence[Text], first_number: int) -> Iterator[tuple[int, Sequence[Text]]]:
    """Each with the number of its first line. A line of code is a paragraph by itself."""
    start = 0
    for stop, (code, following) in enumerate(zip(lines, [*lines[1:], Text()], strict=True), 1):
        is_prose = _is_prose(code) and _is_prose(following) and following.plain.strip() != '"""'
        if not (is_prose and len(code) >= _FULL_LINE and _opening(code) == _opening(following)):
            yield first_number + start, lines[start:stop]
            start = stop


def _is_prose(code: Text) -> bool:
    """Whether it is a comment or a docstring's sentence, and no equation, table or example."""
    words = code.plain.strip()
    is_words = words.startswith("#") or any(span.style == _DOCSTRING for span in code.spans)
    return is_words and bool(words) and not words.startswith((">>>", "...")) and "   " not in words


def _is_remark(code: Text) -> bool:
    """Whether it is a sentence from the middle of a docstring."""
    return _is_prose(code) and '"""' not in code.plain and not code.plain.lstrip().startswith("#")


def _opening(prose: Text) -> str:
    """What each line of its paragraph begins with: the indentation, and a comment's sign."""
    return str(re.findall(r"^ *(?:#:? )?", prose.plain)[0])


def _refilled(paragraph: Sequence[Text], width: int) -> list[Text]:
    opening = _opening(paragraph[0])
    style = _COMMENT if "#" in opening else _DOCSTRING
    words = " ".join(each.plain.removeprefix(opening).strip() for each in paragraph)
    return [line((opening + row.plain.rstrip(), style)) for row in wrap(words, width - len(opening))]


def wrapped(code: Text, width: int) -> list[Text]:
    """One line of source as rows of at most `width` cells. Those after the first are indented."""
    is_prose = any(
        span.style in (_DOCSTRING, _EQUATION) for span in code.spans
    ) or code.plain.lstrip().startswith("#")
    indent = _indent(code) if is_prose else _indent(code) + _HANGING_INDENT
    if is_prose and (equation := re.match(r" *\S.*? {3,}", code.plain)):
        indent = equation.end()  # the words beside an equation stay in their column
    indent = min(indent, 2 * width // 3)
    rows = []
    while code.cell_len > width > indent + 1:
        cut = _break_point(code.plain, indent + 1, width, _BREAKS[-1:] if is_prose else _BREAKS)
        head, rest = code[:cut], code[cut:]
        head.rstrip()
        rows.append(head)
        code = Text.assemble(" " * indent, rest[_indent(rest) :])
    return [*rows, code]


def _break_point(text: str, least: int, most: int, patterns: tuple[str, ...]) -> int:
    """The last place of the best kind that leaves the row at least a third full."""
    for pattern in patterns:
        places = [match.start() for match in re.finditer(pattern, text)]
        if fitting := [place for place in places if max(least, most // 3) <= place <= most]:
            return fitting[-1]
    return most


def _indent(code: Text) -> int:
    return len(code.plain) - len(code.plain.lstrip())
