"""The picture of a beam search: which hypotheses are shown at a step, where, and how they are marked.

The steps are shown a page at a time. A page is laid out as it will be at its last step, and each step
uncovers one column of it, so nothing moves while the tree grows. The steps before a page are folded to text.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from rich.cells import cell_len
from rich.text import Text

from engine.base.formatting import clamp, significant
from engine.base.messages import _, ngettext
from engine.base.visible import label, visible
from engine.playground.beam_trace import RUNNERS_UP, BeamNode, BeamTrace, Fate, TracedStep
from engine.playground.tree import shared_length
from tui.generate.branches import (
    GUTTER,
    HEAVY,
    LIGHT,
    MARGIN,
    Stroke,
    Twig,
    column_starts,
    draw_tree,
    line_spacing,
    rows_of,
)
from tui.style import ACCENT, GOOD, MUTED, WARN, blocks, bold, dotted, fit, led, line, spread, tail

_PRUNED = Stroke(0, LIGHT, "─", MUTED)
_FINISHED = Stroke(1, LIGHT, "─", GOOD)
_LIVE = Stroke(2, LIGHT, "─", ACCENT)
_GREEDY = Stroke(3, HEAVY, "━", WARN)
_GREEDY_PRUNED = Stroke(3, HEAVY, "╍", WARN)

#: A view of so many lines can spare blank ones to set its tree apart.
ROOMY = 24
_LONGEST_TOKEN = 16  # cells
_FEWEST_FOR_SCORES = 25  # cells after the last column: a probability, a little of a bar, and a name
_MOST_STEPS = 6  # on a page; the rows that are kept for more would leave holes
_FOLDED_SLACK = 4  # cells by which a folded path may be longer than the best one


@dataclass(frozen=True)
class _Page:
    steps: range
    #: The line of each node, in the order of an outline.
    ys: dict[BeamNode, int]
    #: The text with which every path begins, and the rest of each path up to the page's first step.
    shared: str
    folded: dict[BeamNode, str]
    widths: list[int]


class BeamTree:
    """One search in a room of one size. Steps count from 1 to `last`."""

    def __init__(self, trace: BeamTrace, prompt: str, last: int, width: int, height: int) -> None:
        self.trace, self._last = trace, last
        self._prompt, self._width = prompt, width
        self._heading_lines = 3 if height >= ROOMY else 2  # the prompt, the steps' numbers, and a gap
        self._height = max(height - self._heading_lines, 1)
        #: For the columns, each with its gutter.
        self._room = width - max(width // 4, _FEWEST_FOR_SCORES) - MARGIN + GUTTER
        self._pages: list[_Page] = []

    def draw(self, step: int, underlined: Collection[BeamNode] = ()) -> list[Text]:
        page, now = self._page(step), self.trace.steps[step - 1]
        shown = [node for node in page.ys if node.step <= step]
        strokes, parents = _strokes(now), {node.parent for node in shown}
        twigs = []
        for node in shown:
            stroke, column = strokes.get(node, _PRUNED), _column(node, page.steps)
            text = _label(node, page.folded.get(node), stroke, step)
            if node in underlined:
                text.stylize("underline")
            text.append(_mark(node, is_leaf=node.step < step and node not in parents))
            parent_y = page.ys[node.parent] if column and node.parent else -self._heading_lines
            twigs.append(Twig(column, page.ys[node], parent_y, stroke, text))
        stem, *gap = draw_tree(twigs, page.widths, range(1 - self._heading_lines, 0))
        lines = draw_tree(twigs, page.widths, range(self._height))

        starts = column_starts(page.widths)[bool(page.folded) :]
        scores_at = starts[page.steps.index(step) + 1] - 1
        ends = [
            node for node in shown if node.step == step or node in (now.best, now.best_finished, now.greedy)
        ]
        for node, score in zip(ends, _scores(ends, now, self._width - scores_at), strict=True):
            if (y := page.ys[node]) < len(lines):
                lines[y] = line((led if node.step < step else fit)(lines[y], scores_at - 1), " ", score)
        hidden = sum(node.fate is Fate.LIVE and node not in page.ys for node in now.nodes)
        ruler = self._ruler(stem, range(page.steps.start, step + 1), starts, scores_at)
        return [self._prompt_line(page.shared, hidden), ruler, *gap, *lines]

    def _page(self, step: int) -> _Page:
        """Each page begins with the last half of the one before, so that the eye can follow."""
        while not self._pages or step >= self._pages[-1].steps.stop:
            before = self._pages[-1].steps if self._pages else range(1, 1)
            self._pages.append(self._lay_out(self._fitting(before.stop - len(before) // 2, before.stop)))
        return next(page for page in self._pages if step in page.steps)

    def _fitting(self, first: int, new: int) -> range:
        """As many steps as fit, from `first` or later. `new` is always among them."""
        count = min(self.trace.width + 1, self._height // 3)

        def fits(steps: range) -> bool:
            if len(steps) > _MOST_STEPS:
                return False
            widths = [_widest(self.trace.steps[step - 1].nodes) + GUTTER for step in steps]
            if steps.start > 1:
                so_far = cell_len(_text(self.trace.steps[steps.start - 2].best.path))
                widths.append(min(so_far + _FOLDED_SLACK, self._width // 5) + GUTTER)
            return sum(widths) <= self._room and max(_rows(self.trace, steps, count).values()) < self._height

        steps = range(first, new + 1)
        while len(steps) > 1 and not fits(steps):
            steps = steps[1:]
        while steps.stop <= self._last and fits(longer := range(steps.start, steps.stop + 1)):
            steps = longer
        return steps

    def _most_rows(self, steps: range, height: int) -> tuple[int, dict[BeamNode, int]]:
        """How many hypotheses of each step fit, and their rows. The least probable give way first."""
        count = min(self.trace.width + RUNNERS_UP, height)
        rows = _rows(self.trace, steps, count)
        while (last_row := max(rows.values())) >= height and count > 1:
            count = clamp(math.ceil(count * height / (last_row + 1)), 1, count - 1)
            rows = _rows(self.trace, steps, count)
        return count, rows

    def _lay_out(self, steps: range) -> _Page:
        """With a blank line between rows, if that leaves room for the beam and a runner-up."""
        count, rows = self._most_rows(steps, (self._height + 1) // 2)
        if count <= self.trace.width:
            count, rows = self._most_rows(steps, self._height)
        spacing = line_spacing(max(rows.values()), self._height)
        ys = {node: row * spacing for node, row in rows.items()}

        widths = [_widest([node for node in rows if node.step == step]) for step in steps]
        paths = {node: node.path for node in rows if node.step < steps.start}
        if not paths:
            return _Page(steps, ys, "", {}, widths)
        first = next(iter(paths.values()))
        shared = min(shared_length(first, path[:-1]) for path in paths.values())
        spare = self._room - sum(widths) - GUTTER * (len(widths) + 1)
        room = clamp(spare, _FOLDED_SLACK, self._width // 3)
        folded = {node: _last_tokens(path[shared:], room) for node, path in paths.items()}
        return _Page(steps, ys, _text(first[:shared]), folded, [max(map(cell_len, folded.values())), *widths])

    def _prompt_line(self, shared: str, hidden: int) -> Text:
        text = line((self._prompt, "bold"), (shared, ACCENT)) or line((_("(no prompt)"), MUTED))
        if not hidden:
            return tail(text, self._width)
        note = line((ngettext("… {count} more live path", "… {count} more live paths", hidden), MUTED))
        return spread(tail(text, self._width - note.cell_len - 2), note, self._width)

    def _ruler(self, stem: Text, steps: range, starts: Sequence[int], scores_at: int) -> Text:
        headings = [(start, _("step {step}", step=step)) for step, start in zip(steps, starts, strict=False)]
        for start, heading in headings:
            stem = line(stem, " " * (start - stem.cell_len), (heading, MUTED))
        names = _("probability of the whole path"), _("whole path")
        x = max(scores_at, stem.cell_len + 1)
        name = next((name for name in names if x + cell_len(name) <= self._width), "")
        return line(fit(stem, min(x, self._width)), (name, MUTED))


def legend(width: int) -> Text:
    """What the lines and the marks mean, or as much of that as fits."""
    parts = [
        line(("━━ ", WARN), _("greedy")),
        line(("── ", ACCENT), _("live")),
        line(("✗ ", MUTED), _("pruned")),
        line(("✓ ", GOOD), _("finished")),
        line(("% ", MUTED), _("the token's probability")),
        line(("╍╍ ", WARN), _("greedy, out of the beam")),
    ]
    while parts and dotted(parts).cell_len > width:
        parts.pop()
    return dotted(parts)


def _column(node: BeamNode, steps: range) -> int:
    """Every page but the first has a column for the steps before it."""
    return max(node.step - steps.start + (steps.start > 1), 0)


def _rows(trace: BeamTrace, steps: range, count: int) -> dict[BeamNode, int]:
    """For the best `count` hypotheses of each step, greedy's, the best finished, and their ancestors."""
    wanted: list[BeamNode | None] = []
    scored: set[BeamNode] = set()  # these keep their rows after they end, for their probabilities
    for number in steps:
        step = trace.steps[number - 1]
        named = [node for node in (step.best, step.best_finished, step.greedy) if node]
        wanted += [*step.nodes[:count], *named]
        scored.update(node for node in named if node.step < number)
    chosen: set[BeamNode] = set()
    for node in wanted:
        while node and node not in chosen:
            chosen.add(node)
            node = node.parent if node.step >= steps.start else None
    nodes = sorted(chosen, key=lambda node: node.ranks)
    columns = [_column(node, steps) for node in nodes]
    reaches = [len(steps) if node in scored else column for node, column in zip(nodes, columns, strict=True)]
    return dict(zip(nodes, rows_of(columns, reaches), strict=True))


def _strokes(now: TracedStep) -> dict[BeamNode, Stroke]:
    """Of each node that leads to something still in the running."""
    strokes: dict[BeamNode, Stroke] = {}
    ends = [now.best_finished, *(node for node in now.nodes if node.fate is Fate.FINISHED)]
    for stroke, leaves in (_FINISHED, ends), (_LIVE, [node for node in now.nodes if node.fate is Fate.LIVE]):
        for node in leaves:
            while node and strokes.get(node) is not stroke:
                strokes[node], node = stroke, node.parent
    for node in now.greedy.path:
        strokes[node] = _GREEDY_PRUNED if node.fate is Fate.UNEXPLORED else _GREEDY
    return strokes


def _label(node: BeamNode, folded: str | None, stroke: Stroke, step: int) -> Text:
    """The hypotheses that are in the beam stand out, in reverse video."""
    if stroke is _PRUNED:
        style, number_style = "", MUTED
    elif node.step == step and node.fate in (Fate.LIVE, Fate.FINISHED):
        style = number_style = bold(f"reverse {stroke.style}")  # not a message
    else:
        style, number_style = bold(stroke.style), ""
    if folded:
        return line((folded, style))
    return line((_token(node), style), (" " + _percent(node.log_prob), number_style))


def _mark(node: BeamNode, is_leaf: bool) -> Text:
    """A leaf of an earlier step was pruned, unless what became of it is not shown."""
    if node.fate is Fate.PRUNED:
        return line((" ✗", bold(WARN) if node.is_greedy else MUTED))
    if node.is_complete:
        return line((" ✓", bold(GOOD)))
    return line((" …" if node.has_heir else " ✗", MUTED)) if is_leaf else Text()


def _scores(ends: Sequence[BeamNode], now: TracedStep, width: int) -> Iterator[Text]:
    """Each path's probability, as a number and as a bar.

    The longest bar of this step fills the room. That of a path which ended earlier may run off the scale.
    """
    numbers = [_path_percent(node.path_log_prob) for node in ends]
    number_width = max(map(cell_len, numbers))
    names = [_name(node, now, width - number_width - 1) for node in ends]
    bar_width = max(width - number_width - max(name.cell_len for name in names) - 2, 0)
    longest = max(node.path_log_prob for node in now.nodes or ends)
    for node, number, name in zip(ends, numbers, names, strict=True):
        style = WARN if node.is_greedy else {Fate.LIVE: ACCENT, Fate.FINISHED: GOOD}.get(node.fate, MUTED)
        bar = blocks(math.exp(min(node.path_log_prob - longest, 0)), bar_width)
        if node.path_log_prob > longest:
            bar = bar[:-2] + "▶▶"[:bar_width]
        figure = fit(number, number_width, "" if style == MUTED else bold(style), right=True)
        yield Text(" ").join(part for part in (figure, line((bar, style)), name) if part)


def _name(node: BeamNode, now: TracedStep, room: int) -> Text:
    if node is now.best:
        both = _("← best, greedy")  # without the room for it, the heavy line still says whose it is
        return line((both if node is now.greedy and cell_len(both) <= room else _("← best"), "bold"))
    return line((_("← greedy"), bold(WARN))) if node is now.greedy else Text()


def _widest(nodes: Sequence[BeamNode]) -> int:
    """A label that will get a mark has a cell more, so that the mark touches no other node's line."""
    return max(cell_len(f"{_token(node)} {_percent(node.log_prob)}") + (not node.has_heir) for node in nodes)


def _token(node: BeamNode) -> str:
    name = label(node.token)
    return name if cell_len(name) <= _LONGEST_TOKEN else fit(name, _LONGEST_TOKEN).plain


def _text(path: Sequence[BeamNode]) -> str:
    return "".join(node.piece for node in path)


def _last_tokens(path: Sequence[BeamNode], width: int) -> str:
    """As many whole tokens as fit."""
    for start in range(max(len(path) - width, 0), len(path)):
        text = "…" * (start > 0) + visible(_text(path[start:]).lstrip(" "))
        if text and cell_len(text) <= width:
            return text
    return tail(_token(path[-1]), width).plain


def _percent(log_prob: float) -> str:
    """As short as can be, since every node has one."""
    p = math.exp(log_prob)
    return f"{p:.0%}" if p >= 0.01 else significant(100 * p, digits=1) + "%"


def _path_percent(log_prob: float) -> str:
    return significant(100 * math.exp(log_prob)) + "%"
