"""The view that browses the training text's n-grams."""

import re
from collections.abc import Callable, Sequence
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
    bold,
    cut_short,
    fit,
    line,
    padded,
    pointer,
    rule,
    tail,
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
_WIDEST_MARK, _WIDEST_GAP = 8, 3  # cells for one occurrence, and blank lines between rows
_GUTTER = 3
# Dark on yellow reads on any terminal, and reverse video outlasts NO_COLOR.
_CHOSEN = f"reverse {WARN} on black"  # not a message


class Counts(Canvas, can_focus=True):
    """The counts as bars, beside the places in the text that were counted."""

    BINDINGS = bindings(actions.MENU)

    def __init__(self, driver: Driver) -> None:
        super().__init__()
        self._driver = driver
        self.listed: Listed | None = None
        self.chosen = self._top = 0
        self._entries: list[Entry] = []
        #: Stands for the concordance that is wanted. Any other is not looked up.
        self._wanted: object = None

    def show(self, listed: Listed) -> None:
        self.listed, self.chosen, self._entries = listed, 0, []
        self.action_move(0)

    def action_move(self, change: int) -> None:
        if not self.listed:
            return
        self.chosen = clamp(self.chosen + change, 0, len(self.listed.counts) - 1)
        ngrams = self.listed.counts[0 if self.listed.total <= _MOST_PLACES else self.chosen :]
        this_one = self._wanted = object()

        def look_up(session: "Session") -> list[Entry]:
            corpus = session.model.corpus
            is_wanted = self._wanted is this_one
            return (
                concordance(corpus, ngrams, _MOST_PLACES, _MOST_PLACES // 2) if corpus and is_wanted else []
            )

        def found(entries: list[Entry]) -> None:
            if self._wanted is this_one:
                self._entries = entries
                self.redraw()

        self._driver.ask(look_up, found)
        self.redraw()

    def draw(self, width: int, height: int) -> Drawn:
        listed = self.listed
        if not listed:
            return []
        if not listed.counts:
            return wrap(_("Never seen. Counting alone can say nothing of what comes next."), width, "bold")
        head = [*headline(listed, self.chosen, width), *[Text()] * (height >= _ROOM_FOR_GAPS)]
        room = height - len(head)
        chosen = listed.counts[self.chosen]
        if width < _ROOM_SIDE_BY_SIDE:
            below = room * 2 // 5 if room >= _LEAST_FOR_PLACES else 0
            bars = self._bars(listed, width, min(room - below, len(listed.counts) + 2))
            return [*head, *bars, *draw_places(self._entries, chosen, width, room - len(bars))]
        left = width * 9 // 20
        bars = padded(self._bars(listed, left - _GUTTER, room, is_level=listed.total < room - 1), room)
        places = padded(draw_places(self._entries, chosen, width - left, room), room)
        return [*head, *(line(fit(row, left), place) for row, place in zip(bars, places, strict=True))]

    def _bars(self, listed: Listed, width: int, height: int, is_level: bool = False) -> list[Text]:
        rows = max(height - 1, 1)
        if not self._top <= self.chosen < self._top + rows:  # half a page at a time, which sends less
            self._top = self.chosen - rows // 2
        self._top = clamp(self._top, 0, len(listed.counts) - rows)
        return draw_bars(listed, self.chosen, self._top, width, rows + 1, is_level)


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
        if action == "follow":
            return self._counts.listed is not None
        return True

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
        def listed(session: "Session") -> Listed:
            change(session)
            return session.model.ngram_counts.listed(self._order, self._beginning, _LISTED)

        self._driver.ask(listed, self._show)

    def _show(self, listed: Listed) -> None:
        self._counts.show(listed)
        self.refresh_bindings()
        self.post_message(Shown(listed))
        which = _("{order}-grams", order=listed.order)
        if listed.written_beginning:
            which = _(
                "{order}-grams that begin “{words}”", order=listed.order, words=listed.written_beginning
            )
        self.box.border_title = line(_("Counts"), " · ", which)
        self.hints.show(_summary(listed))


def _summary(listed: Listed) -> str:
    if not listed.counts:
        return keyed(N_("The training set has none. {lower_order_key} tries a lower order."))
    is_cut_short = listed.distinct > _LISTED
    return sentences(
        _(
            "In training: {distinct:,} distinct, {total:,} in all.",
            distinct=listed.distinct,
            total=listed.total,
        ),
        _("The commonest {most:,} are listed.", most=_LISTED) if is_cut_short else None,
    )


def headline(listed: Listed, chosen: int, width: int) -> list[Text]:
    """The chosen count in words, over the division that makes it a probability."""
    ngram = listed.counts[chosen]
    context, rest = listed.written_beginning, _written(ngram.tokens[len(listed.beginning) :])
    if context:
        template = N_("After {context} comes {rest} in {count:,} of {total:,} cases.")
    else:
        template = N_("The text has {rest} in {count:,} of {total:,} places.")
    # Quotes could be tokens themselves, so the tokens are set off by their style.
    tokens = {"\0": (f" {context} ", "reverse"), "\1": (f" {rest} ", _CHOSEN)}
    sentence = _(template, context="\0", rest="\1", count=ngram.count, total=listed.total)
    words = line(*(tokens.get(part, (part, "bold")) for part in re.split("([\0\1])", sentence)))
    event = f"P({rest} | {context})" if context else f"P({rest})"  # not a message
    result = line(f" ≈ {ngram.count:,} / {listed.total:,} = ", (percent(ngram.count / listed.total), KEY))
    return [*cut_short(wrap(words, width), width, 2), line(tail(event, width - result.cell_len), result)]


def draw_bars(
    listed: Listed, chosen: int, top: int, width: int, height: int, is_level: bool = False
) -> list[Text]:
    """Where the counts are small, a bar is a tally, with a mark for each occurrence.

    If it `is_level` with the places, it has a row for each as well.
    """
    given = len(listed.beginning)
    rows = range(top, min(top + height - 1, len(listed.counts)))
    names = {index: _written(listed.counts[index].tokens[given:]) for index in rows}
    name_width = min(max(map(cell_len, names.values())), width // 2)
    largest = listed.counts[0].count
    count_width = len(f"{largest:,}")
    bar_width = width - name_width - count_width - len("▸   100.0% ")
    mark_width = min(bar_width // largest, _WIDEST_MARK)
    title = _("counts: a mark for each time") if mark_width > 1 else _("counts")
    lines = []
    for index, name in names.items():
        count, is_chosen = listed.counts[index].count, index == chosen
        style, colour = (KEY, WARN) if is_chosen else ("", ACCENT)
        drawn = bar(count / largest, bar_width, colour)
        if mark_width > 1:
            drawn = line((("▆" * (mark_width - 1) + " ") * count, colour))
        numbers = (f" {count:>{count_width},}", style), (f" {percent(count / listed.total):>6} ", MUTED)
        lines.append(fit(line(pointer(is_chosen), fit(name, name_width, style), *numbers, drawn), width))
        lines += [Text()] * (count - 1 if is_level else 0)
    is_whole = given and len(rows) == listed.distinct
    last = line("  ", (_("Anything else has a count of 0."), MUTED)) if is_whole else Text()
    return _under(title, lines, last, width, height)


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
    lines = [_place(ngram, row, ngram == chosen, width) for ngram, row in rows[start : start + room]]
    return _under(_("where the text has them"), lines, Text(), width, height)


def _place(ngram: CountedNgram, row: Occurrence | int, is_chosen: bool, width: int) -> Text:
    """Lined up on the last token."""
    left = width // 2
    if isinstance(row, int):
        return line(" " * left, (ngettext("and {count:,} more", "and {count:,} more", row), MUTED))
    token = row.last.strip() or label(ngram.tokens[-1])
    start = line((row.before, MUTED), (row.context, "bold"), " " * row.last[:1].isspace())
    end = line((token, _CHOSEN if is_chosen else bold(ACCENT)), (row.after, MUTED))
    return line(fit(tail(start, left), left, right=True), fit(end, width - left))


def _under(title: str, lines: Sequence[Text], last: Text, width: int, height: int) -> list[Text]:
    """A few lines are spaced out, and `last` follows if there is room."""
    gap = [Text()] * clamp((height - 1) // (len(lines) + 1) - 1, 0, _WIDEST_GAP)
    spaced = (each for drawn in (*lines, last) for each in (*gap, drawn))
    return [rule(line((title, MUTED)), width), *spaced][:height]


def _written(tokens: Sequence[str]) -> str:
    return " ".join(map(label, tokens))
