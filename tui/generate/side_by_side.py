"""The view in which several models write from one prompt, each in its own column."""

import math
import random
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Horizontal

from engine.base.formatting import clamp
from engine.base.messages import N_, Message, _, sentences
from engine.excerpts import Topic
from engine.kinds import PRETRAINED
from engine.playground.side_by_side import Draft, Entrant, Lineup, Writer, open_draft, weakest_first
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.generate.column import Column
from tui.generate.column_chart import distinct_colours, largest_finite
from tui.generate.sliders import Sliders
from tui.style import MUTED, dotted, line, wrap_each
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.dialogs import AskText, Pick
from tui.widgets.page import View

if TYPE_CHECKING:
    from engine.playground.session import Session

_NARROWEST_COLUMN, _MOST_COLUMNS = 29, 6
_BORDERS = 4  # cells, around the columns
_FRAME = 0.1  # seconds
_BUSY_SHARE = 0.5  # of a frame, that the models may take between them; the rest is for the keys


class SideBySideView(View[Callable[["Session"], object]]):
    """Closes with what takes the chosen column's model and text into the session."""

    BINDINGS = bindings(actions.SIDE_BY_SIDE)
    TOPIC = Topic.GENERATION

    def __init__(
        self,
        driver: Driver,
        models: Mapping[str, Text],
        looks: Mapping[str, int],
        speed: int,
        checkpoints: Sequence[str] = (),
    ) -> None:
        """It opens on the `checkpoints`, if any are named."""
        super().__init__(_("Side by side"))
        self._driver, self._models, self._looks = driver, models, looks
        self._checkpoints, self._sliders = checkpoints, Sliders(speed=speed)
        self._lineup: Lineup | None = None
        #: The user's own choice of models. Until there is one, they are as many as fit.
        self._picked: list[Entrant] = []
        self.columns: list[Column] = []
        self._chosen = self._first = 0
        self._prompt, self._seed = "", random.getrandbits(32)
        #: How many words each model should have written by now.
        self._words = 0.0
        self.playing = True
        #: The first page is left standing, with the prompt at its top, until the user plays on.
        self._stops_when_full, self._is_full = True, False
        self._headline = Drawing(self._draw_headline, id="headline")
        self._slots = [Drawing(partial(self._draw_column, slot)) for slot in range(_MOST_COLUMNS)]
        self._described: object = None
        self.takes_keys.clear()

    def compose_box(self) -> ComposeResult:
        yield self._headline
        yield Horizontal(*self._slots)

    def on_mount(self) -> None:
        self._clock = self.set_interval(_FRAME, self._tick)
        self._driver.ask(partial(Lineup, checkpoints=self._checkpoints), self._begin)

    def on_resize(self) -> None:
        self._arrange()
        if self._is_full:
            self._play(True)

    def on_unmount(self) -> None:
        for column in self.columns:
            column.close()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.columns) or action == "leave"

    def action_play(self) -> None:
        self._stops_when_full &= not self._is_full
        self._play(not self.playing)

    def action_step(self) -> None:
        self._stops_when_full &= not self._is_full
        self._play(False)
        sampler = self._sliders.sampler
        for column in self._in_sight:
            self._ask(column, lambda writer: writer.step(sampler))

    def action_again(self) -> None:
        self._seed = random.getrandbits(32)
        self._start_over()

    def action_prompt(self) -> None:
        def answered(prompt: str | None) -> None:
            if prompt is not None:
                self._prompt = prompt
                self._start_over()

        self.app.push_screen(AskText(_("Prompt"), _("Every model continues it."), self._prompt), answered)

    def action_models(self) -> None:
        if not (lineup := self._lineup):
            return

        def answered(names: list[str] | None) -> None:
            if names:
                self._picked = weakest_first([lineup.entrants[name] for name in names])
                self._start_over()

        rows = {name: self._models.get(name) or line(name) for name in lineup.entrants}
        hint = keyed(N_("{tick_key} ticks a model, of any text. Each number is a validation perplexity."))
        names = [column.entrant.name for column in self.columns]
        self.app.push_screen(Pick(_("The models that write"), hint, rows, ticked=names), answered)

    def action_adjust_temperature(self, change: int) -> None:
        self._sliders.move("temperature", change)
        self._describe()
        for column in self.columns:
            self.call_after_refresh(self._ask, column, lambda writer: None)  # for the new bars

    def action_speed(self, change: int) -> None:
        self._sliders.move("speed", change)
        self._describe()

    def action_choose(self, change: int) -> None:
        self._choose(self._chosen + change)

    def action_use(self) -> None:
        if draft := self.columns[self._chosen].draft:
            self.leave(partial(open_draft, draft=draft))

    @property
    def _room(self) -> int:
        """For so many columns."""
        return clamp((self.app.size.width - _BORDERS) // _NARROWEST_COLUMN, 1, _MOST_COLUMNS)

    @property
    def _in_sight(self) -> list[Column]:
        return self.columns[self._first : self._first + self._room]

    def _begin(self, lineup: Lineup) -> None:
        if not self.is_attached:
            return
        self._lineup, self._prompt = lineup, lineup.prompt
        self._sliders.sampler = lineup.sampler
        self._picked = [lineup.entrants[name] for name in self._checkpoints if name in lineup.entrants]
        self._arrange()
        self.takes_keys.set()
        self.refresh_bindings()

    def _arrange(self) -> None:
        """Give each wanted model a column."""
        if not (lineup := self._lineup):
            return
        earlier = {column.entrant.name: column for column in self.columns}
        wanted = self._picked or lineup.suggested(self._room)
        chosen = self.columns[self._chosen].entrant.name if self.columns else lineup.in_use
        self.columns = [
            earlier.pop(each.name) if each.name in earlier else self._new_column(lineup, each)
            for each in wanted
        ]
        for column in earlier.values():
            column.close()
        names = [each.name for each in wanted]
        colours = distinct_colours([self._looks.get(name) for name in names])
        for column, colour in zip(self.columns, colours, strict=True):
            column.colour = colour
        self._choose(names.index(chosen) if chosen in names else 0)

    def _choose(self, index: int) -> None:
        """Point at a column, and bring it into sight."""
        self._chosen = clamp(index, 0, len(self.columns) - 1)
        first = clamp(self._first, self._chosen - self._room + 1, self._chosen)
        before, self._first = self._first, clamp(first, 0, len(self.columns) - self._room)
        if self._is_full and self._first != before:
            self._play(True)  # to fill the column that has come into sight
        for slot, canvas in enumerate(self._slots):
            canvas.display = slot < len(self._in_sight)
        self._describe()
        self._redraw()

    def _new_column(self, lineup: Lineup, entrant: Entrant) -> Column:
        column = Column(self, lineup, entrant, self._changed)
        self._ask(column, partial(Writer.begin, prompt=self._prompt, seed=self._seed))
        return column

    def _start_over(self) -> None:
        """A model that has failed, or is stuck, is loaded afresh."""
        for index, column in enumerate(self.columns):
            if column.is_stuck and self._lineup:
                column.close()
                self.columns[index] = self._new_column(self._lineup, column.entrant)
            else:
                self._ask(column, partial(Writer.begin, prompt=self._prompt, seed=self._seed))
        self._words, self._stops_when_full = 0, True
        self._arrange()
        self._play(True)

    def _play(self, playing: bool, is_full: bool = False) -> None:
        self.playing, self._is_full = playing, is_full
        if playing:
            self._clock.resume()
        else:
            self._clock.pause()
        self._describe()
        self._redraw()

    def _tick(self) -> None:
        """Show what has been written since the last frame. The models write on once that has been sent."""
        if self.playing and self.is_active and self.columns:
            self._redraw()
            self.call_after_refresh(self._write_on)

    def _write_on(self) -> None:
        if not self.playing:
            return
        if any(column.draft for column in self.columns):
            self._words += self._sliders.speed * _FRAME
        writing = [column for column in self._in_sight if not column.problem]
        if self._stops_when_full:
            writing = [column for column in writing if column.blank_rows or not column.is_free]
        if not writing:
            self._play(False, is_full=not all(column.problem for column in self._in_sight))
        for column in writing:
            if column.is_free:
                seconds = _BUSY_SHARE * _FRAME / len(writing)
                most = column.blank_rows if self._stops_when_full else math.inf  # a word may take a row
                sampler, words = self._sliders.sampler, self._words
                self._ask(
                    column,
                    partial(Writer.keep_pace, words=words, sampler=sampler, seconds=seconds, most=most),
                )

    def _ask(self, column: Column, work: Callable[[Writer], None]) -> None:
        sampler = self._sliders.sampler

        def request(writer: Writer) -> Draft:
            work(writer)
            return writer.draft(sampler)

        column.ask(request)

    def _changed(self) -> None:
        if not self.playing:
            self._redraw()

    def _redraw(self) -> None:
        for canvas in (self._headline, *self._slots[: len(self._in_sight)]):
            canvas.redraw()

    def _describe(self) -> None:
        pace = _("speed {speed}", speed=self._sliders.speed)
        title = [_("Side by side"), self._sliders.sampler.label, pace if self.playing else _("paused")]
        before, after = self._first, len(self.columns) - self._first - len(self._in_sight)
        more = [
            _("← {count} more", count=before) * bool(before),
            _("{count} more →", count=after) * bool(after),
        ]
        if self._lineup and not self._picked:
            left_out = self._lineup.count_of_this_text - len(self.columns)
            offer = keyed(N_("{count} more under {choose_columns_key}"), count=left_out)
            more.append(offer * (left_out > 0))
        if self._described != (title, more):  # a new title repaints the whole box
            self._described = title, more
            self.box.border_title, self.box.border_subtitle = dotted(title), dotted(more)
        self.hints.show(self._hint())

    def _hint(self) -> Message:
        lineup = self._lineup
        if self._is_full:
            return keyed(
                N_("The page is full. {play_all_key} writes on, and {restart_all_key} begins again.")
            )
        if lineup and (lineup.stand_ins or len(lineup.entrants) == 1) and not self._picked:
            return keyed(N_("This text has only one saved model. {train_key} trains another."))
        if any(column.entrant.kind == PRETRAINED for column in self._in_sight):
            return _("The bars are what is sampled. An imported model may not write a blank line.")
        if not self._prompt:
            return keyed(
                N_("Underlined is copied; the bars are what is sampled. {shared_prompt_key} gives a prompt.")
            )
        return _("Bold is the prompt, underlined is copied, and the bars are what is sampled.")

    def _draw_headline(self, width: int, height: int) -> Drawn:
        if not self.columns:
            return [line((_("loading the model…"), MUTED))]
        said = _headline([column.entrant for column in self._in_sight], bool(self._prompt))
        fits_a_line = cell_len(sentences(*said)) <= width
        return wrap_each([sentences(*said)] if fits_a_line else said, width, "bold")

    def _draw_column(self, slot: int, width: int, height: int) -> Drawn:
        in_sight = self._in_sight
        if slot >= len(in_sight):
            return []
        worst = _highest_perplexity([column.entrant for column in in_sight])
        is_chosen = self._first + slot == self._chosen
        return in_sight[slot].draw(width, height, is_chosen, worst, self._slots[slot].heat)


def _headline(entrants: Sequence[Entrant], has_prompt: bool) -> list[Message]:
    if len(entrants) == 1:
        return [keyed(N_("One model is writing. {choose_columns_key} sets others beside it."))]
    if has_prompt:
        lead = _("One prompt and one sampler: only the model differs.")
    else:
        lead = _("One sampler and no prompt: only the model differs.")
    if len({each.measured_on for each in entrants if each.perplexity}) > 1:
        return [lead, _("Perplexities of different texts or tokens do not compare.")]
    if _highest_perplexity(entrants):
        return [lead, _("Lower validation perplexity is better.")]
    return [lead]


def _highest_perplexity(entrants: Sequence[Entrant]) -> float | None:
    """Of those that have a finite one, if there are several and they compare."""
    measured = [each for each in entrants if each.perplexity]
    compare = len(measured) > 1 and len({each.measured_on for each in measured}) == 1
    return largest_finite([each.perplexity for each in measured]) if compare else None
