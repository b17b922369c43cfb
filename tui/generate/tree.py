"""The view of every branch that has been explored, as a tree with a column for each fork."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp
from engine.base.messages import N_, _, ngettext
from engine.excerpts import Topic
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.branch_outline import WIDEST, Outline, folded
from tui.generate.branches import GUTTER, HEAVY, LIGHT, MARGIN, ROOMY, Stroke, Twig, draw_tree
from tui.style import ACCENT, MUTED, SELECTED, WARN, bold, dotted, line, rule, spread, wrap
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import Confirm
from tui.widgets.page import View

_PRESENT, _OTHER = Stroke(1, HEAVY, "━", ACCENT), Stroke(0, LIGHT, "─", MUTED)
_NARROW, _NARROWEST = 20, 14  # cells for a long branch; the latter only if the whole tree then fits
_MOST_SPREAD = 8  # lines to a row
_GOES_ON = " ▸"


class Branches(Canvas, can_focus=True):
    DEFAULT_CSS = "Branches { height: 1fr; }"  # not a message

    shown: Outline | None = None
    chosen = 0
    #: The first column and the first line of the tree that are on screen.
    _left = _top = 0

    def draw(self, width: int, height: int) -> Drawn:
        outline = self.shown
        if not outline:
            return []
        if not outline.branches:
            template = N_("There is no text yet. Close this, and press {play_key} to generate some.")
            return wrap(keyed(template), width)
        text_height, gap = clamp(height // 6, 3, 8), [Text()] * (height >= ROOMY)
        room = max(height - text_height - len(gap) - 2, 1)  # less the headline
        columns, widths = self._columns_in_view(outline, width)
        rows = outline.rows(columns)
        row_count = max(rows.values()) + 1
        spread_by = clamp(room // row_count, 1, _MOST_SPREAD)
        ys = {index: row * spread_by for index, row in rows.items()}
        if not self._top <= ys[self.chosen] < self._top + room:
            self._top = ys[self.chosen] - room // 2
        self._top = clamp(self._top, 0, row_count * spread_by - room)
        in_view = range(self._top, self._top + room)

        beyond = {
            "←": columns.start > 0,
            "→": columns.stop < len(outline.columns),
            "↑": in_view.start > 0,
            "↓": in_view.stop < row_count * spread_by,
        }
        twigs = list(self._twigs(outline, columns, widths, ys, in_view, spread_by))
        return [
            *_headline(outline.texts, [arrow for arrow, has_more in beyond.items() if has_more], width),
            *gap,
            *draw_tree(twigs, widths, in_view),
            *_chosen_text(outline, self.chosen, width, text_height),
        ]

    def _columns_in_view(self, outline: Outline, width: int) -> tuple[range, list[int]]:
        """They stay as they are while the chosen one is among them. Room to spare goes to long branches."""
        room = width - len(_GOES_ON) - MARGIN + GUTTER
        least = [min(each, _NARROWEST) + GUTTER for each in outline.widths]
        if sum(least) > room:
            least = [min(each, _NARROW) + GUTTER for each in outline.widths]

        def fitting(needs: Sequence[int]) -> int:
            return max(len(list(takewhile(lambda total: total <= room, accumulate(needs)))), 1)

        depth = outline.branches[self.chosen].depth
        if not self._left <= depth < self._left + fitting(least[self._left :]):
            self._left = depth - fitting(least[depth::-1]) // 2
        self._left = clamp(self._left, 0, len(least) - fitting(least[::-1]))
        columns = range(self._left, self._left + fitting(least[self._left :]))
        for most in range(WIDEST, _NARROWEST - 1, -1):
            widths = [min(outline.widths[column], most) for column in columns]
            if sum(widths) + GUTTER * len(widths) <= room:
                break
        return columns, widths

    def _twigs(
        self,
        outline: Outline,
        columns: range,
        widths: Sequence[int],
        ys: dict[int, int],
        in_view: range,
        lines: int,
    ) -> Iterator[Twig]:
        #: By parent, which may be off the screen. A first child is level with its parent.
        parent_ys: dict[int | None, int] = {}
        for index, y in ys.items():
            branch = outline.branches[index]
            column, stroke = branch.depth - columns.start, _PRESENT if branch.current else _OTHER
            first, *below = [Text()]
            if y in in_view:
                style = SELECTED if index == self.chosen else bold(ACCENT) if branch.current else ""
                first, *below = _label(outline, index, widths[column], lines, style)
                if branch.depth == columns[-1] and outline.children[index]:
                    first = line(first, (_GOES_ON, WARN))
            yield Twig(column, y, parent_ys.setdefault(outline.parents[index], y), stroke, first, below)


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
                self._branches.shown = None
                self._driver.do(lambda session: session.clear())
                self.on_mount()

        question = _("Delete all the text generated with this vocabulary? Only the prompt is kept.")
        self.app.push_screen(Confirm(_("Delete all branches"), question), clear)

    def _outline(self) -> Outline | None:
        """None unless there is a branch to act on."""
        outline = self._branches.shown
        return outline if outline and outline.branches else None

    def _show(self, outline: Outline) -> None:
        self._branches.shown = outline
        self._select(outline, outline.present)
        self.takes_keys.set()

    def _select(self, outline: Outline, index: int) -> None:
        self._branches.chosen = index
        self._depth = outline.branches[index].depth if outline.branches else 0
        self._branches.redraw()


def _label(outline: Outline, index: int, width: int, lines: int, style: str) -> list[Text]:
    """Where rows are far apart, a long branch takes several lines, and says how long it is."""
    words, length = outline.words(index, width * lines), _length(outline, index)
    label = [Text(each, style) for each in folded(words, width, max(lines - 2, 1))]
    if lines > 2 and cell_len(words) > width >= cell_len(length):
        label.append(line((length, MUTED)))
    return label


def _length(outline: Outline, index: int) -> str:
    return ngettext("{count:,} token", "{count:,} tokens", outline.branches[index].tokens)


def _headline(texts: int, arrows: Sequence[str], width: int) -> list[Text]:
    """`arrows` are the ways in which the tree goes on beyond the screen."""
    count = ngettext("You have explored {count:,} text.", "You have explored {count:,} texts.", texts)
    if texts == 1:
        advice = _("Choosing another token, or another prompt, makes a branch.")
    else:
        advice = _("At each fork, the text went on in more than one way.")
    more = line((_("more {arrows}", arrows=" ".join(arrows)), WARN)) if arrows else Text()
    return [spread(line((count, "bold")), more, width), line(advice)]


def _chosen_text(outline: Outline, chosen: int, width: int, height: int) -> list[Text]:
    """The branch, after as much of what leads to it as there is room for."""
    title, lines = dotted([(_("The chosen branch"), "bold"), (_length(outline, chosen), MUTED)]), height - 1
    text = [Text(each) for each in folded(outline.words(chosen, width * lines), width, lines)]
    if len(text) < lines:
        before = outline.text_before(chosen, 2 * width * lines)
        text = wrap(line((before, MUTED), outline.branches[chosen].text), width)[-lines:]
    return [rule(title, width), *text]
