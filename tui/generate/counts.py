"""The view that browses the training text's n-grams."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult

from engine.base.formatting import clamp, percent
from engine.base.limits import MAX_ORDER
from engine.base.messages import N_, _, ngettext, sentences
from engine.base.visible import label
from engine.evaluation.concordance import Entry, Occurrence, concordance
from engine.evaluation.counts import CountedNgram, Listed
from engine.excerpts import Topic
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.style import (
    ACCENT,
    KEY,
    MUTED,
    WARN,
    bar,
    beside,
    bold,
    column_width,
    cut_short,
    fit,
    line,
    padded,
    pointer,
    rule,
    tail,
    with_chips,
    wrap,
)
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Shown, View

if TYPE_CHECKING:
    from engine.playground.session import Session

_LISTED = 1000
_ROOM_SIDE_BY_SIDE, _ROOM_FOR_GAPS = 100, 24  # columns, and rows
_LEAST_FOR_PLACES = 14  # rows
_MOST_PLACES = 60
_WIDEST_MARK = 8  # cells for one occurrence
_LEAST_FOR_SHORTER, _SHORTER_WIDTH = 5, 36  # rows and columns, of the counts after a shorter context
_SHORTER_LISTED = 10
_GUTTER = 3
# Dark on yellow reads on any terminal, and reverse video outlasts NO_COLOR.
_CHOSEN = f"reverse {WARN} on black"  # not a message


class Counts(Canvas, can_focus=True):
    """The counts as bars, and the places that were counted. Where those are few, shorter contexts follow."""

    BINDINGS = bindings(actions.MENU)

    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver = driver
        self.listed: Listed | None = None
        self._shorter: Sequence[Listed] = ()
        self.chosen = self._top = 0
        self._entries: list[Entry] = []
        #: Stands for the concordance that is wanted. Any other is not looked up.
        self._wanted: object = None

    def show(self, listed: Listed, shorter: Sequence[Listed]) -> None:
        self.listed, self._shorter, self.chosen, self._entries = listed, shorter, 0, []
        self.action_move(0)

    def action_move(self, change: int) -> None:
        if not self.listed:
            return
        self.chosen = clamp(self.chosen + change, 0, len(self.listed.counts) - 1)
        ngrams = self.listed.counts[0 if self.listed.total <= _MOST_PLACES else self.chosen :]
        this_one = self._wanted = object()

        def look_up(session: "Session") -> list[Entry]:
            corpus = session.model.corpus
            if not corpus or self._wanted is not this_one:
                return []
            return concordance(corpus, ngrams, _MOST_PLACES, _MOST_PLACES // 2)

        def found(entries: list[Entry]) -> None:
            if self._wanted is this_one:
                self._entries = entries
                self.redraw()

        self.redraw()
        self.call_after_refresh(self._driver.ask, look_up, found)

    def draw(self, width: int, height: int) -> Drawn:
        listed = self.listed
        if not listed:
            return []
        gap = [Text()] * (height >= _ROOM_FOR_GAPS)
        lines = [*headline(listed, self.chosen, width), *gap]
        if listed.counts:
            lines += self._bars_and_places(listed, width, height - len(lines))
        return [*lines, *draw_shorter(self._shorter, width, height - len(lines))]

    def _bars_and_places(self, listed: Listed, width: int, height: int) -> list[Text]:
        """As many lines whether or not the places have come yet."""
        chosen = listed.counts[self.chosen]
        bar_rows, place_rows = len(listed.counts) + 2, listed.total + 1
        if width < _ROOM_SIDE_BY_SIDE:
            below = min(height * 2 // 5, place_rows) if height >= _LEAST_FOR_PLACES else 0
            bars = self._bars(listed, width, min(height - below, bar_rows))
            place_rows = min(height - len(bars), place_rows)
            return [*bars, *padded(draw_places(self._entries, chosen, width, place_rows), place_rows)]
        needed = max(bar_rows, place_rows + 1)
        height = min(2 * needed if 4 * needed <= height else needed, height)
        left = width * 9 // 20
        bars = padded(self._bars(listed, left - _GUTTER, height), height)
        places = padded(draw_places(self._entries, chosen, width - left, height), height)
        return [line(fit(row, left), place) for row, place in zip(bars, places, strict=True)]

    def _bars(self, listed: Listed, width: int, height: int) -> list[Text]:
        rows = max(height - 1, 1)
        if not self._top <= self.chosen < self._top + rows:  # half a page at a time, which sends less
            self._top = self.chosen - rows // 2
        self._top = clamp(self._top, 0, len(listed.counts) - rows)
        bars = draw_bars(listed, range(self._top, self._top + rows), self.chosen, width)
        if listed.beginning and len(bars) == listed.distinct:
            bars.append(line("  ", (_("Anything else has a count of 0."), MUTED)))
        return _under(line((_("counts"), MUTED)), bars, width, rows + 1)


class CountsView(View[None]):
    """It opens on what has followed the text before the cursor."""

    BINDINGS = bindings(actions.COUNTS)
    TOPIC = Topic.COUNTS

    def __init__(self, driver: Driver) -> None:
        super().__init__(_("Counts"))
        self._driver, self._counts = driver, Counts(driver)
        # Only the model's thread changes these two, so each key builds on the one before it.
        self._order = 1
        self._beginning: Sequence[int] = ()

    def compose_box(self) -> ComposeResult:
        yield self._counts

    def on_mount(self) -> None:
        def at_cursor(session: "Session") -> None:
            self._beginning = [session.model.codec.end, *session.explorer.context()[-MAX_ORDER:]]
            self._order = session.model.ngram_counts.longest_seen(session.model.usual_order, self._beginning)

        self._list(at_cursor)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "follow" or self._counts.listed is not None

    def action_order(self, change: int) -> None:
        def turn(session: "Session") -> None:
            self._order = clamp(self._order + change, 1, MAX_ORDER)

        self._list(turn)

    def action_follow(self) -> None:
        if (listed := self._counts.listed) and listed.counts:
            ids = listed.counts[self._counts.chosen].ids
            self._list(lambda session: self._go_to(session.model.ngram_counts.within_sequence(ids)))

    def action_all(self) -> None:
        def forget(session: "Session") -> None:
            self._beginning = ()

        self._list(forget)

    def action_begin_with(self) -> None:
        def answered(text: str | None) -> None:
            if text:
                self._list(lambda session: self._go_to(session.model.ngram_counts.read(text)))

        self.app.push_screen(
            AskLine(_("N-grams that begin with"), _("<s> is the start of a sequence.")), answered
        )

    def _go_to(self, context: Sequence[int]) -> None:
        self._beginning, self._order = context, min(len(context) + 1, MAX_ORDER)

    def _list(self, change: "Callable[[Session], None]") -> None:
        def count(session: "Session") -> list[Listed]:
            change(session)
            counts = session.model.ngram_counts
            listed = counts.listed(self._order, self._beginning, _LISTED)
            shorter = range(len(listed.beginning), 0, -1) if listed.total <= _MOST_PLACES else ()
            return [listed, *(counts.listed(order, self._beginning, _SHORTER_LISTED) for order in shorter)]

        self._driver.ask(count, lambda orders: self._show(*orders))

    def _show(self, listed: Listed, *shorter: Listed) -> None:
        self._counts.show(listed, [each for each in shorter if each.counts])
        self.refresh_bindings()
        self.post_message(Shown(listed))
        self.box.border_title = line(_("Counts"), " · ", _("{order}-grams", order=listed.order))
        self.hints.show(_summary(listed))


def _summary(listed: Listed) -> str:
    if not listed.counts:
        return keyed(N_("The training set has none. {lower_order_key} tries a lower order."))
    size = _(
        "In training: {distinct:,} distinct, {total:,} in all.", distinct=listed.distinct, total=listed.total
    )
    limit = _("The commonest {most:,} are listed.", most=_LISTED)
    return sentences(size, limit if listed.distinct > _LISTED else None)


def headline(listed: Listed, chosen: int, width: int) -> list[Text]:
    """The chosen count in words, over the division that makes it a probability."""
    context = listed.written_beginning
    if not listed.counts:
        template = N_("No {order}-gram begins {context} so counting alone cannot say what comes next.")
        chips = {"context": (context or "…", "reverse")}
        return wrap(with_chips(template, "bold", chips, order=listed.order), width)
    ngram = listed.counts[chosen]
    rest = _written(ngram.tokens[len(listed.beginning) :])
    if context:
        template = N_("After {context} comes {rest} in {count:,} of {total:,} cases.")
    else:
        template = N_("The text has {rest} in {count:,} of {total:,} places.")
    chips = {"context": (context, "reverse"), "rest": (rest, _CHOSEN)}
    words = with_chips(template, "bold", chips, count=ngram.count, total=listed.total)
    event = f"P({rest} | {context})" if context else f"P({rest})"  # not a message
    result = line(f" ≈ {ngram.count:,} / {listed.total:,} = ", (percent(ngram.count / listed.total), KEY))
    return [*cut_short(wrap(words, width), width, 2), line(tail(event, width - result.cell_len), result)]


def draw_bars(listed: Listed, shown: range, chosen: int | None, width: int) -> list[Text]:
    """Where the counts are small, a bar is a tally, with a mark for each occurrence."""
    ngrams = listed.counts[shown.start : shown.stop]
    names = [_written(ngram.tokens[len(listed.beginning) :]) for ngram in ngrams]
    name_width = min(max(map(cell_len, names)), width // 2)
    largest = listed.counts[0].count
    count_width = len(f"{largest:,}")
    bar_width = max(width - name_width - count_width - len("▸   100.0% "), 0)
    mark_width = min(bar_width // largest, _WIDEST_MARK)
    lines = []
    for index, name, ngram in zip(shown, names, ngrams, strict=False):
        count, is_chosen = ngram.count, index == chosen
        style, colour = (KEY, WARN) if is_chosen else ("", ACCENT)
        drawn = bar(count / largest, bar_width, colour)
        if mark_width > 1:
            drawn = line((("▆" * (mark_width - 1) + " ") * count, colour))
        numbers = (f" {count:>{count_width},}", style), (f" {percent(count / listed.total):>6} ", MUTED)
        lines.append(fit(line(pointer(is_chosen), fit(name, name_width, style), *numbers, drawn), width))
    return lines


def draw_shorter(shorter: Sequence[Listed], width: int, height: int) -> list[Text]:
    """A column for each context that a model could back off to, as far as there is room."""
    if not shorter or height < _LEAST_FOR_SHORTER:
        return []
    shown = shorter[: max(width // _SHORTER_WIDTH, 1)]
    each_width = column_width(width, len(shown))
    columns = []
    for listed in shown:
        cases = ngettext("{count:,} case", "{count:,} cases", listed.total)
        context = tail(listed.written_beginning, each_width // 2)
        name = line((f" {context} ", "reverse") if context else _("no context"))
        bars = draw_bars(listed, range(_SHORTER_LISTED), None, each_width)
        columns.append(_under(line(name, " ", (cases, MUTED)), bars, each_width, height - 2))
    about = _("Where cases are few, a model can back off to a shorter context:")
    return [Text(), line((about, "bold")), *beside(columns, each_width)]


def draw_places(entries: Sequence[Entry], chosen: CountedNgram, width: int, height: int) -> list[Text]:
    """The chosen n-gram's are in sight, and no n-gram's take over half the room unless all fit."""
    if not entries or height < 2:
        return []
    room = height - 1
    most = room if sum(ngram.count for ngram, _places in entries) <= room else max(room // 2, 3)
    # A row is an occurrence, or else how many more there are.
    rows: list[tuple[CountedNgram, Occurrence | int]] = []
    start = 0
    for ngram, occurrences in entries:
        shown = occurrences if ngram.count <= most else occurrences[: most - 1]
        rows += [(ngram, occurrence) for occurrence in shown]
        if more := ngram.count - len(shown):
            rows.append((ngram, more))
        if ngram == chosen:
            start = max(len(rows) - max(room, most), 0)
    lines = [
        line(" " * (width // 2), (ngettext("and {count:,} more", "and {count:,} more", row), MUTED))
        if isinstance(row, int)
        else _place(ngram, row, ngram == chosen, width)
        for ngram, row in rows[start : start + room]
    ]
    return _under(line((_("where the text has them"), MUTED)), lines, width, height)


@lru_cache(256)  # a key moves the mark, and leaves most rows as they are
def _place(ngram: CountedNgram, row: Occurrence, is_chosen: bool, width: int) -> Text:
    """Lined up on the last token."""
    left = width // 2
    token = row.last.strip() or label(ngram.tokens[-1])
    start = line((row.before, MUTED), (row.context, "bold"), " " * row.last[:1].isspace())
    end = line((token, _CHOSEN if is_chosen else bold(ACCENT)), (row.after, MUTED))
    return line(fit(tail(start, left), left, right=True), fit(end, width - left))


def _under(title: Text, lines: Sequence[Text], width: int, height: int) -> list[Text]:
    """A few lines are spaced out."""
    gap = [Text()] * (2 * len(lines) < height)
    return [rule(title, width), *(each for drawn in lines for each in (*gap, drawn))][:height]


def _written(tokens: Sequence[str]) -> str:
    return " ".join(map(label, tokens))
