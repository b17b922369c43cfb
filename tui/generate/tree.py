"""The view of every branch that has been explored, as a tree with a column for each fork."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp
from engine.base.messages import N_, _, ngettext, sentences
from engine.base.visible import visible
from engine.excerpts import Topic
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.branches import GUTTER, HEAVY, LIGHT, MARGIN, Stroke, Twig, draw_tree, rows_of
from tui.style import ACCENT, MUTED, SELECTED, WARN, bold, dotted, line, padded, rule, spread, tail, wrap
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import Confirm
from tui.widgets.page import View

if TYPE_CHECKING:
    from engine.playground.tree import Branch

_PRESENT, _OTHER = Stroke(1, HEAVY, "━", ACCENT), Stroke(0, LIGHT, "─", MUTED)
_NARROWEST, _WIDEST = 18, 64  # cells for a long branch
_MOST_SPREAD = 6  # lines to a row
_ELLIPSIS = " … "
_MARK = 2  # cells after a label, for a sign that the tree goes on


class Outline:
    """The branches, each known by its index, with how they are related and the row of each."""

    def __init__(self, branches: "Sequence[Branch]") -> None:
        self.branches = branches
        self.rows = rows_of([branch.depth for branch in branches])
        self.height = max(self.rows, default=0) + 1
        self.parents: list[int | None] = []
        self.children: list[list[int]] = [[] for branch in branches]
        self.columns: list[list[int]] = []
        for index, branch in enumerate(branches):
            parent = self.columns[branch.depth - 1][-1] if branch.depth else None
            self.parents.append(parent)
            if parent is not None:
                self.children[parent].append(index)
            if branch.depth == len(self.columns):
                self.columns.append([])
            self.columns[branch.depth].append(index)
        #: The cells that each column would take if nothing were folded, as far as any could.
        self.widths = [
            max(cell_len(_words(branches[index])[:_WIDEST]) for index in column) for column in self.columns
        ]
        self.present = max((index for index, branch in enumerate(branches) if branch.current), default=0)

    def across(self, index: int, depth: int, change: int) -> int:
        """Up or down among the branches at a depth, and those that end before it."""
        stops = [
            each
            for each, branch in enumerate(self.branches)
            if branch.depth == depth or (branch.depth < depth and not self.children[each])
        ]
        return stops[clamp(bisect_left(stops, index) + change, 0, len(stops) - 1)]

    def along(self, index: int, change: int) -> int:
        """To the parent, or to a child: the one in the present text, or else the first."""
        if change < 0:
            parent = self.parents[index]
            return index if parent is None else parent
        return max(self.children[index], key=lambda child: self.branches[child].current, default=index)

    def text_before(self, index: int, characters: int) -> str:
        """At least so many characters of what leads to a branch, if there are so many."""
        text, parent = "", self.parents[index]
        while parent is not None and len(text) < characters:
            text, parent = self.branches[parent].text[-characters:] + text, self.parents[parent]
        return text


class Branches(Canvas, can_focus=True):
    DEFAULT_CSS = "Branches { height: 1fr; }"  # not a message

    tree_outline: Outline | None = None
    chosen = 0
    #: The first column and the first line of the tree that are on screen.
    _left = _top = 0

    def draw(self, width: int, height: int) -> Drawn:
        outline = self.tree_outline
        if not outline:
            return []
        if not outline.branches:
            return wrap(
                keyed(N_("There is no text yet. Close this, and press {play_key} to generate some.")), width
            )
        room = max(height - clamp(height // 5, 3, 8) - 2, 1)  # less the headline and the chosen text
        spread_by = clamp(room // outline.height, 1, _MOST_SPREAD)
        room = min(room, outline.height * spread_by)
        columns, widths = self._columns_in_view(outline, width)
        y = outline.rows[self.chosen] * spread_by
        if not self._top <= y < self._top + room:
            self._top = y - room // 2
        self._top = clamp(self._top, 0, outline.height * spread_by - room)
        ys = range(self._top, self._top + room)
        twigs = _twigs(outline, self.chosen, columns, widths, ys, spread_by)
        return [
            *_headline(outline, columns, ys, spread_by, width),
            *draw_tree(twigs, widths, ys),
            *_chosen_text(outline, self.chosen, width, height - room - 2),
        ]

    def _columns_in_view(self, outline: Outline, width: int) -> tuple[range, list[int]]:
        """They stay as they are while the chosen one is among them. Room to spare goes to long branches."""
        room = width - _MARK - MARGIN + GUTTER
        least = [min(each, _NARROWEST) + GUTTER for each in outline.widths]

        def fitting(needs: Sequence[int]) -> int:
            return max(
                sum(sum(needs[:count]) <= room for count in range(1, min(len(needs), room // GUTTER) + 1)), 1
            )

        depth = outline.branches[self.chosen].depth
        if not self._left <= depth < self._left + fitting(least[self._left :]):
            self._left = depth - fitting(least[depth::-1]) // 2
        self._left = clamp(self._left, 0, len(least) - fitting(least[::-1]))
        columns = range(self._left, self._left + fitting(least[self._left :]))
        for most in range(_WIDEST, _NARROWEST - 1, -1):
            widths = [min(outline.widths[column], most) for column in columns]
            if sum(widths) + GUTTER * len(widths) <= room:
                break
        return columns, widths


class TreeView(View[None]):
    BINDINGS = bindings(actions.TREE)
    TOPIC = Topic.GENERATION

    def __init__(self, driver: Driver) -> None:
        super().__init__(
            _("All branches"), _("A branch runs from one fork to the next. A long one shows only its ends.")
        )
        self._driver, self._branches = driver, Branches()
        #: The depth that moving up and down keeps to, though it may pass branches that end sooner.
        self._depth = 0
        self.box.border_subtitle = dotted(
            [line(("━━ ", ACCENT), _("the present text")), line(("── ", MUTED), _("other branches"))]
        )

    def compose_box(self) -> ComposeResult:
        yield self._branches

    def on_mount(self) -> None:
        self.takes_keys.clear()
        self._driver.ask(lambda session: Outline(list(session.tree.branches())), self._show)

    def action_choose(self, change: int) -> None:
        if outline := self._outline():
            self._branches.chosen = outline.across(self._branches.chosen, self._depth, change)
            self._branches.redraw()

    def action_descend(self, change: int) -> None:
        if outline := self._outline():
            self._select(outline, outline.along(self._branches.chosen, change))

    def action_visit(self) -> None:
        if outline := self._outline():
            key = outline.branches[self._branches.chosen].key
            self._driver.do(lambda session: session.tree.visit(key))
        self.leave()

    def action_clear(self) -> None:
        def clear(agreed: bool | None) -> None:
            if agreed:
                self._branches.tree_outline = None
                self._driver.do(lambda session: session.clear())
                self.on_mount()

        question = _("Delete all the text generated with this vocabulary? Only the prompt is kept.")
        self.app.push_screen(Confirm(_("Delete all branches"), question), clear)

    def _outline(self) -> Outline | None:
        """None unless there is a branch to act on."""
        outline = self._branches.tree_outline
        return outline if outline and outline.branches else None

    def _show(self, outline: Outline) -> None:
        self._branches.tree_outline = outline
        self._select(outline, outline.present)
        self.takes_keys.set()

    def _select(self, outline: Outline, index: int) -> None:
        self._branches.chosen = index
        self._depth = outline.branches[index].depth if outline.branches else 0
        self._branches.redraw()


def folded(text: str, width: int, lines: int) -> list[Text]:
    """Within `lines` lines of `width` cells: all of the text, or its first and last words."""
    most = width * lines + 1  # characters; no more can show at either end
    if len(whole := wrap(text[:most], width)) <= lines and len(text) < most:
        return whole
    if lines > 1:
        return [*whole[: lines - 1], line(("… ", MUTED), _last_words(text[-most:], width - 2))]
    last = _last_words(text[-most:], (width - len(_ELLIPSIS)) // 2)
    first = wrap(text[:most], width - len(_ELLIPSIS) - cell_len(last))[0].plain.rstrip()
    return [line(first, (_ELLIPSIS, MUTED), last)]


def _last_words(text: str, width: int) -> str:
    """Whole words, where the text has spaces between them."""
    end = tail(text, width + 2).plain[1:]
    cut, _space, words = end.partition(" ")
    return words or tail(cut, width + 1).plain[1:]


def _words(branch: "Branch") -> str:
    """Its text on one line, or as much of each end as any screen could show."""
    text, most = branch.text, _WIDEST * _MOST_SPREAD + 1
    ends = text if len(text) <= 2 * most else text[:most] + text[-most:]
    return visible(ends.strip(" ")) or ("␣" if text else "</s>")


def _twigs(
    outline: Outline, chosen: int, columns: range, widths: Sequence[int], ys: range, spread_by: int
) -> list[Twig]:
    twigs = []
    for column, (depth, width) in enumerate(zip(columns, widths, strict=True)):
        for index in outline.columns[depth]:
            branch, parent = outline.branches[index], outline.parents[index]
            y, parent_y = (
                outline.rows[index] * spread_by,
                0 if parent is None else outline.rows[parent] * spread_by,
            )
            lines = [Text()]
            if y in ys:
                style = SELECTED if index == chosen else bold(ACCENT) if branch.current else ""
                lines = _label(branch, width, spread_by, style)
                if depth == columns[-1] and outline.children[index]:
                    lines[0] = line(lines[0], (" ▸", WARN))
            twigs.append(
                Twig(column, y, parent_y, _PRESENT if branch.current else _OTHER, lines[0], lines[1:])
            )
    return twigs


def _label(branch: "Branch", width: int, spread_by: int, style: str) -> list[Text]:
    """Where rows are far apart, a long branch takes several lines, and says how long it is."""
    words = _words(branch)
    lines = folded(words, width, max(spread_by - 2, 1))
    labels = [Text(each.plain.rstrip(), style) for each in lines]
    length = _length(branch)
    if spread_by > 2 and cell_len(words) > width >= cell_len(length):
        labels.append(line((length, MUTED)))
    return labels


def _length(branch: "Branch") -> str:
    return ngettext("{count:,} token", "{count:,} tokens", branch.tokens)


def _headline(outline: Outline, columns: range, ys: range, spread_by: int, width: int) -> list[Text]:
    """And under it, which ways the tree goes on beyond the screen."""
    texts = sum(not children for children in outline.children)
    if texts == 1:
        words = _("There is one text so far. Choosing another token, or another prompt, makes a branch.")
    else:
        words = sentences(
            ngettext("You have explored {count:,} text.", "You have explored {count:,} texts.", texts),
            _("Each fork is a choice of token."),
        )
    beyond = {
        "←": columns.start,
        "→": columns.stop < len(outline.columns),
        "↑": ys.start,
        "↓": ys.stop < outline.height * spread_by,
    }
    arrows = " ".join(arrow for arrow, has_more in beyond.items() if has_more)
    first, second = padded(wrap(words, width, "bold"), 2)
    return [
        first,
        spread(second, line((_("more {arrows}", arrows=arrows), WARN)), width) if arrows else second,
    ]


def _chosen_text(outline: Outline, chosen: int, width: int, height: int) -> list[Text]:
    """The branch in full if it fits, after the end of what leads to it."""
    branch, lines = outline.branches[chosen], max(height - 1, 1)
    title = dotted([(_("The chosen branch"), "bold"), (_length(branch), MUTED)])
    before = tail(line((outline.text_before(chosen, width), MUTED)), width // 2)
    most = width * lines
    text = wrap(line(before, branch.text[:most]), width)
    if len(text) > lines or len(branch.text) > most:
        text = [
            *text[: lines - 1],
            line(("… ", MUTED), _last_words(visible(branch.text[-width - 2 :]), width - 2)),
        ]
    return [rule(title, width), *text]
