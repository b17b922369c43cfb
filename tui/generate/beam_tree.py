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
    rows_of,
)
from tui.style import ACCENT, FAINT, GOOD, MUTED, WARN, blocks, bold, dotted, fit, line, spread, tail

_PRUNED = Stroke(0, LIGHT, "─", FAINT)
_FINISHED = Stroke(1, LIGHT, "─", GOOD)
_LIVE = Stroke(2, LIGHT, "─", ACCENT)
_GREEDY = Stroke(3, HEAVY, "━", WARN)
_GREEDY_PRUNED = Stroke(3, HEAVY, "╍", WARN)

_LONGEST_TOKEN = 16  # cells
_FEWEST_FOR_SCORES = 25  # cells after the last column: a probability, a little of a bar, and a name
_MOST_SPREAD = 3  # lines to a row
_ROOMY = 24  # lines
_ROWS_PER_STEP = 1.5  # about as fast as a tree of width 4 grows downwards


@dataclass(frozen=True)
class _Page:
    steps: range
    #: In the order of an outline. Those of a step before the page stand for their whole path, as text.
    nodes: list[BeamNode]
    rows: dict[BeamNode, int]

    def column(self, node: BeamNode) -> int:
        return _column(node, self.steps)

    @property
    def height(self) -> int:
        return max(self.rows.values()) + 1


class BeamTree:
    """One search in a room of one size. Steps count from 1."""

    def __init__(self, trace: BeamTrace, prompt: str, width: int, height: int) -> None:
        self.trace, self.size = trace, (width, height)
        self._prompt, self._width = prompt, width
        self._heading_lines = 3 if height >= _ROOMY else 2  # the prompt, the steps' numbers, and a gap
        self._height = max(height - self._heading_lines, 1)
        self._folded_width = width // 5
        self._room = width - max(width // 4, _FEWEST_FOR_SCORES) - MARGIN + GUTTER
        self._pages: dict[range, _Page] = {}
        self._page_steps = list(self._paginate())

    def draw(self, step: int, underlined: Collection[BeamNode] = ()) -> list[Text]:
        page, now = self._page(step), self.trace.steps[step - 1]
        shown = [node for node in page.nodes if node.step <= step]
        strokes, parents = _strokes(now), {node.parent for node in shown}
        shared, folded = self._fold(page)
        widths = self._column_widths(page, folded)
        starts = column_starts(widths)
        spread_by = min((self._height - 1) / max(page.height - 1, 1), _MOST_SPREAD)
        ys = {node: round(row * spread_by) for node, row in page.rows.items()}

        twigs = []
        for node in shown:
            stroke, column = strokes.get(node, _PRUNED), page.column(node)
            style = _style(node, stroke, step) + (" underline" if node in underlined else "")  # not a message
            if node in folded:
                text = line((folded[node], style))
            else:
                number_style = style if stroke is _PRUNED or _is_in_beam(node, step) else ""
                text = line((_token(node), style), (" " + _percent(node.log_prob), number_style))
            text = line(text, _mark(node, step, has_children=node in parents))
            parent_y = ys[node.parent] if column and node.parent else -self._heading_lines  # the prompt
            twigs.append(Twig(column, ys[node], parent_y, stroke, text))
        stem, *gap = draw_tree(twigs, widths, range(1 - self._heading_lines, 0))
        lines = draw_tree(twigs, widths, range(self._height))

        scores_at = starts[step - page.steps.start + bool(folded) + 1] - 1
        ends = [node for node in shown if node.step == step or node in (now.best_finished, now.greedy)]
        for node, score in zip(ends, _scores(ends, now, step, self._width - scores_at), strict=True):
            if ys[node] < len(lines):
                lines[ys[node]] = line(_led_to(lines[ys[node]], scores_at), score)
        hidden = sum(node.fate is Fate.LIVE and node not in page.rows for node in now.nodes)
        ruler = self._ruler(stem, range(page.steps.start, step + 1), starts[bool(folded) :], scores_at)
        return [self._prompt_line(shared, hidden), ruler, *gap, *lines]

    def _paginate(self) -> Iterator[range]:
        """As many steps as fit across, beginning with the last few of the page before."""
        widths = [_widest(step.nodes[: self._height]) + GUTTER for step in self.trace.steps]
        most = max(int(self._height / _ROWS_PER_STEP), 2)
        first, last = 1, 0
        while last < len(widths):
            room = self._room - (self._folded_width + GUTTER if last else 0)
            last += 1
            while first < last and sum(widths[first - 1 : last]) > room:
                first += 1
            while last < min(len(widths), first + most - 1) and sum(widths[first - 1 : last + 1]) <= room:
                last += 1
            yield range(first, last + 1)
            first = last + 1 - (last - first + 1) // 2

    def _page(self, step: int) -> _Page:
        """The fullest that fits: the runners-up give way first, and then the tail of the beam."""
        steps = next(steps for steps in self._page_steps if step in steps)
        if steps not in self._pages:
            count = min(self.trace.width + RUNNERS_UP, self._height)
            page = _lay_out(self.trace, steps, count)
            while page.height > self._height and count > 1:
                count = clamp(math.ceil(count * self._height / page.height), 1, count - 1)
                page = _lay_out(self.trace, steps, count)
            self._pages[steps] = page
        return self._pages[steps]

    def _fold(self, page: _Page) -> tuple[str, dict[BeamNode, str]]:
        """The text with which all the paths begin, and the rest of each one up to the page."""
        paths = {node: node.path for node in page.nodes if node.step < page.steps.start}
        if not paths:
            return "", {}
        first = page.nodes[0].path
        shared = min(shared_length(first, path[:-1]) for path in paths.values())
        rests = {node: _last_tokens(path[shared:], self._folded_width) for node, path in paths.items()}
        return _text(first[:shared]), rests

    def _column_widths(self, page: _Page, folded: dict[BeamNode, str]) -> list[int]:
        widths = [_widest([node for node in page.nodes if node.step == step]) for step in page.steps]
        if folded:
            widths.insert(0, max(map(cell_len, folded.values())))
        return widths

    def _prompt_line(self, shared: str, hidden: int) -> Text:
        text = line((self._prompt, "bold"), (shared, ACCENT)) or line((_("(no prompt)"), MUTED))
        if not hidden:
            return tail(text, self._width)
        note = line((ngettext("{count} more is live", "{count} more are live", hidden), MUTED))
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
    while dotted(parts).cell_len > width:
        parts.pop()
    return dotted(parts)


def _column(node: BeamNode, steps: range) -> int:
    """Every page but the first has a column for the steps before it."""
    return max(node.step - steps.start + (steps.start > 1), 0)


def _lay_out(trace: BeamTrace, steps: range, count: int) -> _Page:
    """With the best `count` hypotheses of each step, greedy's, the best finished, and all their ancestors."""
    wanted: list[BeamNode | None] = []
    scored: set[BeamNode | None] = set()  # these keep their rows after they end, for their probabilities
    for number in steps:
        step = trace.steps[number - 1]
        ended = [step.best_finished, step.greedy if step.greedy.step < number else None]
        wanted += [*step.nodes[:count], step.greedy, step.best, *ended]
        scored.update(ended)
    chosen: set[BeamNode] = set()
    for node in wanted:
        while node and node not in chosen:
            chosen.add(node)
            node = node.parent if node.step >= steps.start else None
    nodes = sorted(chosen, key=lambda node: node.ranks)
    columns = [_column(node, steps) for node in nodes]
    reaches = [len(steps) if node in scored else column for node, column in zip(nodes, columns, strict=True)]
    return _Page(steps, nodes, dict(zip(nodes, rows_of(columns, reaches), strict=True)))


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


def _style(node: BeamNode, stroke: Stroke, step: int) -> str:
    """The hypotheses that are in the beam stand out, in reverse video."""
    if stroke is _PRUNED:
        return MUTED
    return bold(f"reverse {stroke.style}" if _is_in_beam(node, step) else stroke.style)  # not a message


def _is_in_beam(node: BeamNode, step: int) -> bool:
    return node.step == step and node.fate in (Fate.LIVE, Fate.FINISHED)


def _mark(node: BeamNode, step: int, has_children: bool) -> Text:
    if node.fate is Fate.FINISHED:
        return line((" ✓", bold(GOOD)))
    if node.fate is Fate.PRUNED:
        return line((" ✗", bold(WARN) if node.is_greedy else MUTED))
    if node.step == step or has_children:
        return Text()
    return line((" …" if node.has_heir else " ✗", MUTED))


def _scores(ends: Sequence[BeamNode], now: TracedStep, step: int, width: int) -> Iterator[Text]:
    """Each path's probability. The bars are scaled to this step's, so a shorter path may run off the scale."""
    numbers = [_path_percent(node.path_log_prob) for node in ends]
    names = [_names(node, now) for node in ends]
    number_width = max(map(cell_len, numbers))
    bar_width = max(width - number_width - max(name.cell_len for name in names) - 2, 0)
    longest = max(node.path_log_prob for node in ends if node.step == step)
    for node, number, name in zip(ends, numbers, names, strict=True):
        style = {Fate.LIVE: ACCENT, Fate.FINISHED: GOOD}.get(node.fate, FAINT)
        style = WARN if node.is_greedy else style
        bar = blocks(math.exp(min(node.path_log_prob - longest, 0)), bar_width)
        if node.path_log_prob > longest and bar:
            bar = bar[:-1] + "▶"
        figure = fit(number, number_width, MUTED if style == FAINT else bold(style), right=True)
        yield Text(" ").join(part for part in (figure, line((bar, style)), name) if part)


def _names(node: BeamNode, now: TracedStep) -> Text:
    if node is now.best:
        return line((_("← best, greedy") if node is now.greedy else _("← best"), "bold"))
    return line((_("← greedy"), bold(WARN))) if node is now.greedy else Text()


def _led_to(text: Text, x: int) -> Text:
    """Exactly `x` cells, with dots across a long gap."""
    gap = x - text.cell_len
    return line(text, (f" {'·' * (gap - 2)} " if gap > 2 * GUTTER else " " * gap, FAINT))


def _widest(nodes: Sequence[BeamNode]) -> int:
    return max(cell_len(f"{_token(node)} {_percent(node.log_prob)}") for node in nodes)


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
