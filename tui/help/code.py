"""The view that shows the book's code behind what is on screen."""

import io
import keyword
import re
import tokenize
from typing import TYPE_CHECKING

from rich.text import Text

from engine.base.messages import _
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.excerpts import Excerpts, Topic, excerpts
from tui import actions
from tui.bindings import bindings
from tui.jobs import Job
from tui.style import KEY, MUTED, WARN, dotted, line
from tui.widgets.pager import Reader

if TYPE_CHECKING:
    from engine.workspace import Workspace

# Without colour, bold and italic still set keywords and comments apart.
_KEYWORD, _DEFINED = "bold magenta", "bold cyan"  # not a message
_COMMENT, _DOCSTRING = "italic yellow", "italic green"  # not a message
_STYLES = {tokenize.STRING: "green", tokenize.NUMBER: "cyan", tokenize.COMMENT: _COMMENT}
_NUMBER_WIDTH = 4
_HANGING_INDENT = 4
#: Where a line of code is best broken: before a comment, after a comma or a bracket, or at any space.
_BREAKS = (r"(?<=\S)(?=  # )", r"(?<=, )|(?<=\()(?!\))", r"(?<=\S )")


class CodeView(Reader):
    BINDINGS = bindings(actions.CODE)

    def __init__(self, topic: Topic, workspace: "Workspace | None", model: str) -> None:
        super().__init__(_("The code"), lambda width: [])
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
        is_stored = self._workspace and self._model in self._workspace.home.names()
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
        numbers = range(1, len(chapter) + 1) if self._shows_chapter else excerpt.lines
        margin = 0 if self._shows_chapter else _indent(chapter[numbers.start - 1])  # a method's

        def content(width: int) -> list[Text]:
            rows = []
            for number in numbers:
                first, *others = wrapped(chapter[number - 1][margin:], width - _NUMBER_WIDTH)
                style = KEY if self._shows_chapter and number in excerpt.lines else MUTED
                rows.append(line((f"{number:>{_NUMBER_WIDTH - 1}} ", style), first))
                rows += [line(("↪ ".rjust(_NUMBER_WIDTH), MUTED), other) for other in others]
            return rows

        self.pager.show(content, top=0)
        place = _("{number} of {total}", number=self._index + 1, total=len(functions))
        title = [excerpt.name, f"{excerpt.path}:{excerpt.lines.start}", place]
        self.box.border_title = dotted([excerpt.path] if self._shows_chapter else title)
        following = functions[(self._index + 1) % len(functions)].name
        onward = _("{key} shows {function}.", key=actions.ACTIONS["next_function"].key, function=following)
        self.hints.show(onward, line((caveat, WARN)) if caveat and self._index == 0 else Text())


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
            lines[number - 1].stylize(
                style, start if number == first else 0, stop if number == last else None
            )
    return lines


def wrapped(code: Text, width: int) -> list[Text]:
    """One line of source as rows of at most `width` cells. Those after the first are indented."""
    is_prose = any(span.style == _DOCSTRING for span in code.spans) or code.plain.lstrip().startswith("#")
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
