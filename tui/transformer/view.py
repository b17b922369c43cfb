"""The view that turns between the three pictures, and sets each going when it is first shown."""

import time
from collections.abc import Callable, Mapping
from functools import partial

from textual.app import ComposeResult

from engine.base.messages import N_, Message, _
from engine.base.notes import Note
from engine.base.progress import Progress
from engine.excerpts import Topic
from engine.lab.tasks.experiment import Race, copy_race
from engine.playground.parallel import Schedules
from engine.playground.repetition import ReadTwice, Repetition
from tui import actions
from tui.actions import keyed
from tui.bindings import bindings
from tui.driver import Driver
from tui.hints import with_keys
from tui.jobs import Job
from tui.style import MUTED, SELECTED, dotted, line, wrap
from tui.transformer.pages import PAGES, PARALLEL, RACE, TWICE
from tui.transformer.parallel import draw_parallel, tokens_that_fit
from tui.transformer.race import draw_race
from tui.transformer.twice import draw_twice
from tui.widgets.canvas import Drawing, Drawn
from tui.widgets.dialogs import AskLine
from tui.widgets.page import Shown, View

_ROUND = 0.3  # seconds, in the parallel picture
_LAP = 0.25  # the fewest seconds between two pictures of the race, so that it can be watched
_IMPORT = N_("To see a model that copies, import GPT-2: press {training_key}, and then the key {import_key}.")
_HINTS = {
    RACE: N_("Each stops once it is flawless. A rising curve would go further in time."),
    TWICE: N_("Warmer is more surprising. Few bits mean that the model expected it."),
    PARALLEL: N_("A box is one layer at one token. Its number is the round that does it."),
}


class WhyItWonView(View[None]):
    BINDINGS = bindings(actions.WHY_IT_WON)
    TOPIC = Topic.TRANSFORMER

    def __init__(self, driver: Driver, looks: Mapping[str, int], page: str) -> None:
        super().__init__(_("Why the Transformer won"))
        self._driver, self._looks, self._page = driver, looks, page
        self._picture = Drawing(self._draw)
        self._repetition: Repetition | None = None
        #: By page: the work that it has begun, and what that has given so far, or why it cannot.
        self._jobs: dict[str, Job[Race | ReadTwice]] = {}
        self._found: dict[str, Race | ReadTwice | Message] = {}
        self._seed = self._turn = self._round = 0
        self._on_gpu = False

    def compose_box(self) -> ComposeResult:
        yield self._picture

    def on_mount(self) -> None:
        self._clock = self.set_interval(_ROUND, self._tick, pause=True)
        self.takes_keys.clear()
        self._driver.attempt(Repetition, self._begin)

    def on_unmount(self) -> None:
        for job in self._jobs.values():
            job.cancel()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"switch_machine": PARALLEL, "prompt": TWICE}.get(action, self._page) == self._page

    def action_turn(self, change: int) -> None:
        pages = list(PAGES)
        self._open(pages[(pages.index(self._page) + change) % len(pages)])

    def action_switch_machine(self) -> None:
        self._on_gpu = not self._on_gpu
        self._start()

    def action_again(self) -> None:
        if self._page == RACE:
            self._seed += 1
        elif self._page == TWICE:
            self._turn += 1
        self._start()

    def action_prompt(self) -> None:
        def answered(sentence: str | None) -> None:
            if sentence and sentence.strip():
                self._read_twice(sentence.strip())

        self.app.push_screen(
            AskLine(_("Your sentence"), _("Each model reads it, and then reads it again.")), answered
        )

    def _begin(self, repetition: Repetition | Note) -> None:
        self.takes_keys.set()
        if isinstance(repetition, Note):
            self._found[TWICE] = self._found[PARALLEL] = with_keys(repetition)
        else:
            self._repetition = repetition
        if self.is_attached:
            self._open(self._page)

    def _open(self, page: str) -> None:
        self._page = page
        tabs = ((_(title), SELECTED if name == page else "") for name, title in PAGES.items())
        self.box.border_title = line(_("Why the Transformer won"), "  ", dotted(tabs))
        self.refresh_bindings()
        if page not in self._jobs:
            self._start()
        self._show()

    def _start(self) -> None:
        if self._page == RACE:
            self._race(self._seed)
        elif self._page == TWICE and self._repetition:
            sentences = self._repetition.sentences
            self._read_twice(sentences[self._turn % len(sentences)])
        else:
            self._round = 0
            self._clock.resume()
            self._show()

    def _race(self, seed: int) -> None:
        due = 0.0

        def take(race: Race) -> None:
            if seed == self._seed:
                self._take(RACE, race)

        def watch(race: Race) -> None:
            nonlocal due
            self.call_later(take, race)
            time.sleep(max(due - time.monotonic(), 0))
            due = time.monotonic() + _LAP

        self._launch(RACE, lambda progress: copy_race(seed, progress, watch))

    def _read_twice(self, sentence: str) -> None:
        if repetition := self._repetition:
            self._launch(TWICE, lambda progress: repetition.measure(sentence))

    def _launch(self, page: str, work: Callable[[Progress], Race | ReadTwice]) -> None:
        if page in self._jobs:
            self._jobs[page].cancel()
        take = partial(self._take, page)
        self._jobs[page] = Job(self, work, take, lambda problem: take(with_keys(problem)))

    def _take(self, page: str, found: Race | ReadTwice | Message) -> None:
        self._found[page] = found
        if page == self._page:
            self._show()

    def _tick(self) -> None:
        schedules = self._schedules()
        if schedules and self._page == PARALLEL and self._round < schedules.total(is_recurrent=True):
            self._round += 1 if self._on_gpu else 2  # one core's wait is no more telling for being long
            self._picture.redraw()
        else:
            self._clock.pause()

    def _schedules(self) -> Schedules | None:
        if not self._repetition:
            return None
        return Schedules(tokens_that_fit(self._repetition.tokens, self.app.size.width), self._on_gpu)

    def _show(self) -> None:
        found = self._schedules() if self._page == PARALLEL else self._found.get(self._page)
        lacks_pretrained = isinstance(found, ReadTwice) and not found.pretrained
        self.hints.show(keyed(_IMPORT if lacks_pretrained else _HINTS[self._page]))
        self._picture.redraw()
        self.post_message(Shown(found))

    def _draw(self, width: int, height: int) -> Drawn:
        found = self._found.get(self._page, _("working it out…"))
        if self._page == PARALLEL and (schedules := self._schedules()):
            return draw_parallel(schedules, self._round, width, height)
        if isinstance(found, Race):
            return draw_race(found, width, height)
        if isinstance(found, ReadTwice):
            return draw_twice(found, self._looks, self._picture.heat, width, height)
        return wrap(found, width, MUTED)
