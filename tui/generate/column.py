"""One model's column in the side-by-side view: the thread that writes it, and how it is drawn."""

import math
import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text
from textual.message_pump import MessagePump

from engine.base.formatting import clamp, show_perplexity
from engine.base.messages import Message, _
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.base.visible import NO_SPACE, label
from engine.kinds import KIND_LABELS
from tui.generate.text import Colouring, TextLayout
from tui.heat import Heat
from tui.hints import with_keys
from tui.jobs import Job
from tui.style import ACCENT, BAD, FAINT, MUTED, WARN, blocks, bold, cut_short, fit, line, padded, tail, wrap

if TYPE_CHECKING:
    from engine.decoding.candidates import Candidate
    from engine.playground.side_by_side import Draft, Entrant, Lineup, Writer

#: Runs on a column's thread.
Request = Callable[["Writer"], "Draft"]

_COPIED = f"underline {WARN}"  # not a message
_TALL = 22  # rows; with so many, the perplexity's bar has a row of its own, and the foot stands apart
_ROWS_PER_CANDIDATE, _MOST_CANDIDATES = 5, 8
_NARROWEST_TOKEN, _WIDEST_TOKEN = 10, 14

_TURN = threading.Lock()
_LONGEST_WAIT = 0.03  # seconds


@contextmanager
def _taking_turns() -> Iterator[None]:
    """Each busy thread competes with the keys for the GIL, so they work one at a time unless one is slow."""
    has_turn = _TURN.acquire(timeout=_LONGEST_WAIT)
    try:
        yield
    finally:
        if has_turn:
            _TURN.release()


class Column:
    """Each has a thread of its own, so that a model that is slow, or fails, holds up no other."""

    def __init__(
        self, owner: MessagePump, lineup: "Lineup", entrant: "Entrant", changed: Callable[[], None]
    ) -> None:
        self.entrant, self.colour = entrant, ACCENT
        self.draft: Draft | None = None
        self.problem: Note | None = None
        #: Under its text, when it was last drawn.
        self.blank_rows = 1
        self._owner, self._changed = owner, changed
        self._text = TextLayout()
        #: What the model is doing, while that takes long.
        self._delay: str = _("loading the model")
        self._requests: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._unanswered = 0
        self._job = Job(
            owner, lambda progress: self._serve(lineup, progress), lambda result: None, self._fail, self._wait
        )

    @property
    def is_free(self) -> bool:
        return not self._unanswered and not self.problem

    @property
    def is_stuck(self) -> bool:
        return bool(self.problem or (self.draft and self._delay))

    def ask(self, request: Request) -> None:
        self._unanswered += 1
        self._requests.put(request)

    def close(self) -> None:
        self._job.cancel()
        self._requests.put(None)

    def _serve(self, lineup: "Lineup", progress: Progress) -> None:
        writer = lineup.writer(self.entrant)
        while request := self._requests.get():
            progress(0, Message())  # which ends the thread if the column has been closed
            with _taking_turns():
                draft = request(writer)
            self._owner.call_later(self._show, draft)

    def _show(self, draft: "Draft") -> None:
        self._unanswered -= 1
        self.draft, self.entrant, self._delay = draft, draft.entrant, ""
        self._text.update(draft.length, draft.changed_tokens)
        self._changed()

    def _wait(self, share: float, stage: Message) -> None:
        if stage:
            self._delay = stage
            self._changed()

    def _fail(self, problem: Note) -> None:
        self.problem = problem
        self._changed()

    def draw(self, width: int, height: int, is_chosen: bool, worst: float | None, heat: Heat) -> list[Text]:
        """`worst` is the perplexity that fills a bar, or None if those in sight do not compare."""
        head = [self._name(width, is_chosen), self._kind(), *self._perplexity(width, worst, height >= _TALL)]
        foot = [*[Text()] * (height >= _TALL), *self._foot(width, height)]
        room = max(height - len(head) - len(foot), 1)
        text = (
            self._text.draw(width, room, len(self._text.tokens), Colouring.COPYING, heat)
            if self.draft
            else []
        )
        self.blank_rows = room - max((number for number, each in enumerate(text, 1) if each), default=0)
        return [*head, *padded(text, room), *foot]

    def _name(self, width: int, is_chosen: bool) -> Text:
        name = fit(line("▸ " if is_chosen else "  ", tail(self.entrant.name, width - 2)), width)
        return line((name.plain, bold(f"reverse {self.colour}")))  # not a message

    def _kind(self) -> Text:
        kind, order = self.entrant.kind, self.draft and self.draft.order
        name = _("{n}-gram", n=order) if order else _(KIND_LABELS[kind]) if kind in KIND_LABELS else kind
        return line((name, bold(self.colour)))

    def _perplexity(self, width: int, worst: float | None, is_tall: bool) -> list[Text]:
        """Its bar is thin, so that it is not taken for a second heading."""
        words, drawn = line((_("perplexity not measured"), MUTED)), Text()
        if perplexity := self.entrant.perplexity:
            shown = "≈" * self.entrant.is_approximate + show_perplexity(perplexity)
            words = line(_("perplexity {value}", value=shown))
        if perplexity and worst:
            room = width if is_tall else width - cell_len(_("perplexity {value}", value="≈1,000.0"))
            length = math.ceil(min(perplexity / worst, 1) * room)
            drawn = line(("━" * length, self.colour), ("─" * (room - length), FAINT))
        return [words, drawn] if is_tall else [line(fit(words, width - drawn.cell_len), drawn)]

    def _foot(self, width: int, height: int) -> list[Text]:
        if self.problem:
            return cut_short(wrap("✗ " + with_keys(self.problem), width, BAD), width, max(height * 2 // 3, 1))
        rows = clamp(height // _ROWS_PER_CANDIDATE, 2, _MOST_CANDIDATES)
        if self._delay or not self.draft:
            return padded(wrap(_("{stage}…", stage=self._delay), width, MUTED), rows + 1)
        return [
            _copied(self.draft.copied, width),
            *_next_tokens(self.draft.candidates, self.colour, width, rows),
        ]


def _copied(share: float | None, width: int) -> Text:
    """It ends the text, and heads the candidates."""
    heading = line((_("next"), MUTED), " ")
    copied = Text()
    if share is not None:
        copied = line(" ", (_("{share:.0%} copied", share=share), _COPIED if share else MUTED))
    return line(heading, ("─" * (width - heading.cell_len - copied.cell_len), FAINT), copied)


def _next_tokens(candidates: "Sequence[Candidate]", colour: str, width: int, rows: int) -> list[Text]:
    """What the sampler will draw from. Every column has the same scale, on which a full bar is 100%."""
    token_width = clamp(width // 3, _NARROWEST_TOKEN, _WIDEST_TOKEN)
    bar_width = width - token_width - len("100% ")
    lines = []
    for each in sorted(candidates, key=lambda each: -each.p_sampled)[:rows]:
        if each.p_sampled > 0:
            share = f"{each.p_sampled:4.0%}" if each.p_sampled >= 0.01 else " <1%"
            drawn = blocks(each.p_sampled, bar_width)
            token = label(each.token.strip(NO_SPACE + " ") or each.token)
            lines.append(line(fit(token, token_width), (share, MUTED), " ", (drawn, colour)))
    return padded(lines, rows)
