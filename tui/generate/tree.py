"""The view of every branch that has been explored, as a tree with the model's probabilities at each fork."""

from collections.abc import Callable, Iterator
from functools import partial

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp, percent
from engine.base.messages import N_, _, ngettext
from engine.excerpts import Topic
from engine.playground.branches import Explored, Fork, explored, go_to, measure_fork
from engine.playground.tree import Branch
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.branch_outline import LONGEST, Outline
from tui.generate.branches import GUTTER, HEAVY, LIGHT, MARGIN, Stroke, Twig, draw_tree, line_spacing
from tui.style import (
    ACCENT,
    FAINT,
    GOOD,
    MUTED,
    WARN,
    blocks,
    bold,
    cut_short,
    dotted,
    line,
    rule,
    spread,
    wrap,
)
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import Confirm
from tui.widgets.page import View

_UNTRIED = Stroke(0, LIGHT, "╌", MUTED)
_EXPLORED = Stroke(1, LIGHT, "─", GOOD)
_PRESENT = Stroke(2, HEAVY, "━", ACCENT)

_NARROWEST = 25  # cells for a column, with its gutter
_NUMBER = len("99.9%")
_BARS = range(60, 1, -1)  # the lengths to try for a fork's longest bar
_ROOMY = 18  # lines, from which blank ones set the tree apart
_GOES_ON = " ▸"


class Branches(Canvas, can_focus=True):
    def __init__(self, measure: Callable[[str], None]) -> None:
        """`measure` is called with the key of a fork that is in view, and is not yet among `forks`."""
        super().__init__()
        self._measure = measure
        self._explored: Explored | None = None
        self.outline = Outline([])
        self.forks: dict[str, Fork] = {}
        self.chosen = self._texts = self._untried = 0
        #: The first column and the first line of the tree that are on screen.
        self._left = self._top = 0

    def show(self, tree: Explored) -> None:
        self._explored, self.forks = tree, dict(tree.fans)
        self.outline, self._untried = Outline(tree.branches), 0
        self.chosen, self._texts = self.outline.present, self.outline.texts

    def draw(self, width: int, height: int) -> Drawn:
        if not self._explored:
            return []
        if not self.outline.branches:
            template = N_("There is no text yet. Close this, and press {play_key} to generate some.")
            return wrap(keyed(template), width)
        gap, text_height = [Text()] * (height >= _ROOMY), clamp(height // 8, 3, 5)
        room = max(height - 2 - 2 * len(gap) - text_height, 1)  # the headline has two lines
        self._fill(self._explored, rows=(room + 1) // 2)

        columns = self._columns_in_view(width)
        rows = self.outline.rows(columns)
        spacing = line_spacing(max(rows.values()), room)
        ys = {index: row * spacing for index, row in rows.items()}
        lines = self._lines_in_view(ys, room)
        bar, widths = self._widths(columns, width)
        beyond = {
            "←": columns.start > 0,
            "→": columns.stop < len(self.outline.columns),
            "↑": lines.start > 0,
            "↓": lines.stop <= max(ys.values()),
        }
        return [
            *_headline(self._texts, [arrow for arrow, has_more in beyond.items() if has_more], width),
            *gap,
            *draw_tree(list(self._twigs(columns, ys, lines, bar)), widths, lines),
            *gap,
            *_chosen_text(self.outline, self.chosen, width, text_height),
        ]

    def _fill(self, tree: Explored, rows: int) -> None:
        """Untried tokens take the rows that the explored texts leave."""
        untried = max(rows - self._texts, 0)
        if untried != self._untried:
            chosen = self.outline.branches[self.chosen]
            self.outline, self._untried = Outline(tree.with_untried(untried)), untried
            branches = self.outline.branches
            self.chosen = branches.index(chosen) if chosen in branches else self.outline.present

    def _columns_in_view(self, width: int) -> range:
        """They move only to keep a column on each side of the chosen branch."""
        count = clamp(width // _NARROWEST, 1, len(self.outline.columns))
        depth = self.outline.branches[self.chosen].depth
        left = clamp(self._left, depth + 2 - count, depth - 1) if count > 2 else depth
        self._left = clamp(left, 0, len(self.outline.columns) - count)
        return range(self._left, self._left + count)

    def _lines_in_view(self, ys: dict[int, int], room: int) -> range:
        if not self._top <= ys[self.chosen] < self._top + room:
            self._top = ys[self.chosen] - room // 2
        self._top = clamp(self._top, 0, max(ys.values()) + 1 - room)
        return range(self._top, self._top + room)

    def _widths(self, columns: range, width: int) -> tuple[int, list[int]]:
        """The longest bar with which the columns fit, and then their widths."""
        outline, room = self.outline, width - MARGIN + GUTTER - len(_GOES_ON)
        shown = [outline.columns[column] for column in columns]
        texts = [max(cell_len(outline.words(index, LONGEST)) for index in column) for column in shown]
        for bar in _BARS:
            widths = [
                min(text, _text_room(bar)) + (0 if outline.is_trunk(column[0]) else _NUMBER + bar + 2)
                for text, column in zip(texts, shown, strict=True)
            ]
            if sum(widths) + GUTTER * len(widths) <= room:
                break
        return bar, widths

    def _twigs(self, columns: range, ys: dict[int, int], lines: range, bar: int) -> Iterator[Twig]:
        #: By parent, which may be off the screen. A first child is level with its parent.
        parent_ys: dict[int | None, int] = {}
        keys = {self.outline.fork_key(index) for index in ys if not self.outline.is_trunk(index)}
        most = max((max(self.forks[key].probabilities) for key in keys & self.forks.keys()), default=1.0)
        for index, y in ys.items():
            branch = self.outline.branches[index]
            label = self._label(index, bar, most) if y in lines else Text()
            if branch.depth == columns[-1] and self.outline.children[index]:
                label.append(_GOES_ON, WARN)
            parent_y = parent_ys.setdefault(self.outline.parents[index], y)
            yield Twig(branch.depth - columns.start, y, parent_y, _stroke(branch), label)

    def _label(self, index: int, bar: int, most: float) -> Text:
        """The first token's probability, as a number and as a bar on which `most` is full, and the words."""
        outline, stroke = self.outline, _stroke(self.outline.branches[index])
        style = "" if stroke is _UNTRIED else bold(stroke.style)
        text_style = f"reverse {style}" if index == self.chosen else style  # not a message
        words = outline.words(index, _text_room(bar))
        if outline.is_trunk(index):
            return line((words, text_style))
        fork = self.forks.get(outline.fork_key(index))
        if not fork:
            self._measure(outline.fork_key(index))
            return line((words, text_style))
        p = fork.probabilities[outline.siblings(index).index(index)]
        length = blocks(p and p / most, bar), FAINT if stroke is _UNTRIED else stroke.style
        return line((_percent(p), style), " ", length, " ", (words, text_style))


class TreeView(View[None]):
    BINDINGS = bindings(actions.TREE)
    TOPIC = Topic.GENERATION

    def __init__(self, driver: Driver) -> None:
        hint = N_("All the bars have one scale. Take an untried token with {visit_branch_key}.")
        super().__init__(_("The tree of branches"), keyed(hint))
        self._driver, self._branches = driver, Branches(self._measure)
        #: The depth that moving up and down keeps to, though it may pass branches that end sooner.
        self._depth = 0
        self._is_measuring = False

    def compose_box(self) -> ComposeResult:
        yield self._branches

    def on_mount(self) -> None:
        names = {_PRESENT: _("the present text"), _EXPLORED: _("explored"), _UNTRIED: _("not tried")}
        self.show_legend(dotted(line((each.dash * 2, each.style), " ", name) for each, name in names.items()))
        self._fetch()

    def _fetch(self) -> None:
        self.takes_keys.clear()
        self._driver.ask(lambda session: explored(session.explorer), self._show)

    def action_choose(self, change: int) -> None:
        if self._branches.outline.branches:
            self._branches.chosen = self._branches.outline.across(self._branches.chosen, self._depth, change)
            self._branches.redraw()

    def action_descend(self, change: int) -> None:
        if self._branches.outline.branches:
            self._select(self._branches.outline.along(self._branches.chosen, change))

    def action_visit(self) -> None:
        if branches := self._branches.outline.branches:
            branch = branches[self._branches.chosen]
            self._driver.do(lambda session: go_to(session.explorer, branch))
        self.leave()

    def action_clear(self) -> None:
        def clear(agreed: bool | None) -> None:
            if agreed:
                self._branches.show(Explored((), {}))
                self._driver.do(lambda session: session.clear())
                self._fetch()

        question = _("Delete all the text generated with this vocabulary? Only the prompt is kept.")
        self.app.push_screen(Confirm(_("Delete all branches"), question), clear)

    def _show(self, tree: Explored) -> None:
        self._branches.show(tree)
        self._select(self._branches.chosen)
        self.takes_keys.set()

    def _select(self, index: int) -> None:
        branches = self._branches.outline.branches
        self._branches.chosen, self._depth = index, branches[index].depth if branches else 0
        self._branches.redraw()

    def _measure(self, key: str) -> None:
        """One fork at a time, so that a slow model does no work for what has left the screen."""
        if not self._is_measuring and self.is_active:
            self._is_measuring = True
            self._driver.ask(
                lambda session: measure_fork(session.explorer, key), partial(self._measured, key)
            )

    def _measured(self, key: str, fork: Fork) -> None:
        self._is_measuring = False
        self._branches.forks.setdefault(key, fork)
        self._branches.redraw()


def _text_room(bar: int) -> int:
    """Cells for a branch's words. As room grows, they gain more of it than the bars."""
    return min(2 * bar + 7, LONGEST)


def _percent(p: float) -> str:
    return (percent(p).replace("100.0", "100") if p >= 0.0001 else "<.01%").rjust(_NUMBER)


def _stroke(branch: Branch) -> Stroke:
    return _PRESENT if branch.current else _EXPLORED if branch.untried is None else _UNTRIED


def _headline(texts: int, arrows: list[str], width: int) -> list[Text]:
    """`arrows` are the ways in which the tree goes on beyond the screen."""
    count = ngettext("You have explored {count:,} text.", "You have explored {count:,} texts.", texts)
    more = line((_("more {arrows}", arrows=" ".join(arrows)), WARN)) if arrows else Text()
    key = _("A fork shows the model's probability of the first token of each branch.")
    return [spread(line((count, "bold")), more, width), line(key)]


def _chosen_text(outline: Outline, chosen: int, width: int, height: int) -> list[Text]:
    """The branch, after as much of what leads to it as there is room for."""
    branch, lines = outline.branches[chosen], height - 1
    length = ngettext("{count:,} token", "{count:,} tokens", branch.tokens)
    text = line((branch.text[: 2 * width * lines], "bold"))
    shown = wrap(text, width)
    if len(shown) < lines:
        shown = wrap(line((outline.text_before(chosen, width * lines), MUTED), text), width)[-lines:]
    title = dotted([(_("The chosen branch"), "bold"), (length, MUTED)])
    return [rule(title, width), *cut_short(shown, width, lines)]
