"""Leads through the lesson: it keeps the place, sets each step up, and notices when it is done."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine.base.errors import UserError
from engine.base.formatting import clamp
from engine.base.notes import Note
from engine.decoding.settings import Sampler
from tui.hints import with_keys
from tui.lesson.panel import Card
from tui.widgets.page import pages_of

if TYPE_CHECKING:
    from engine.playground.lesson.noticing import Models
    from engine.playground.session import Session
    from tui.lesson.steps import Step
    from tui.playground.screen import Playground

_THE_END = (
    "That was the lesson. R writes a report on your models, o opens another text, and : finds the rest."
)
_NO_NETWORK = "This needs an LSTM of the text. Press [t], and then [enter], to train one."


class Guide:
    def __init__(self, playground: "Playground") -> None:
        self._playground = playground
        self.is_open = False
        self._index = 0
        #: Of the steps that have been done, by their index.
        self._findings: dict[int, str] = {}
        #: The key of the text that they are of.
        self._text: str | None = None
        #: The user's own, while a step has them turn it.
        self._temperature: float | None = None

    def begin(self, preferences: Mapping[str, Any]) -> None:
        """Take up where the last sitting left off."""
        self._text = self._playground.text_key
        index = preferences.get("lesson_step")
        if isinstance(index, int):
            self._index = clamp(index, 0, len(self._steps) - 1)
        if finding := preferences.get("lesson_finding"):
            self._findings[self._index] = str(finding)
        if self.is_open or preferences.get("lesson_open") is True:
            self.is_open = True
            self._playground.end_introduction()
            self._draw()

    def toggle(self) -> None:
        self.is_open = not self.is_open
        if self.is_open and self._index not in self._findings:
            self._set_up()
        self._remember()

    def turn(self, change: int) -> None:
        if self._temperature is not None:
            generate = self._playground.generate
            generate.set_sampler(replace(generate.dials.sampler, temperature=self._temperature))
            self._temperature = None
        self._index = max(self._index + change, 0)
        if self._index < len(self._steps):
            self._set_up()
        else:
            self._index, self.is_open, self._findings = 0, False, {}
            self._playground.come_back()
            self._playground.say(_THE_END)
        self._remember()

    @property
    def suggested_model(self) -> Mapping[str, Any]:
        return self._step.suggests if self.is_open else {}

    def notice(self, record: object) -> None:
        if not (self.is_open and isinstance(record, self._step.awaits)):
            return
        index, step = self._index, self._step

        def find(session: "Session") -> Note | None:
            try:
                return step.find(session, record)
            except UserError as error:  # as for a model that came without its text
                return error.problem

        def found(finding: Note | None) -> None:
            if finding:
                if index not in self._findings:
                    self._playground.say("")  # that a run has finished need not be said twice
                self._findings[index] = with_keys(finding)
                self._remember()

        self._playground.driver.ask(find, found)

    def notice_models(self) -> None:
        if self.is_open:
            self.notice(self._models())
            self._draw()

    def notice_text(self) -> None:
        if self._text != self._playground.text_key:
            self._text, self._findings = self._playground.text_key, {}
            self._remember()
            self.notice_models()

    @cached_property
    def _steps(self) -> "tuple[Step, ...]":
        """They need the engine, which the first frame does without."""
        from tui.lesson.steps import STEPS

        return STEPS

    @property
    def _step(self) -> "Step":
        return self._steps[self._index]

    def _models(self) -> "Models":
        from engine.playground.lesson.noticing import Models

        return Models(self._playground.models_of_text)

    def _set_up(self) -> None:
        """Go to where the step's keys work, with its model. No text is lost."""
        playground, step = self._playground, self._step
        model = self._models().best(step.uses) if step.uses else None

        def set_up(session: "Session") -> None:
            session.stop_looking_inside()
            if model:
                session.use(model.name)
            if step.begins_at_prompt:
                session.return_to_prompt()
                session.explorer.select(0)

        if step.awaits is Sampler and self._temperature is None:
            self._temperature = playground.generate.dials.sampler.temperature
        playground.come_back()
        playground.end_introduction()
        playground.action_go("generate")
        playground.generate.steer(set_up, "start")
        playground.say("")
        self.notice_models()

    def _remember(self) -> None:
        finding = self._findings.get(self._index)
        place = {"lesson_step": self._index, "lesson_open": self.is_open, "lesson_finding": finding}
        self._playground.driver.do(lambda session: session.preferences.update(place))
        self._draw()

    def _draw(self) -> None:
        card = self._card() if self.is_open else None
        for page in pages_of(self._playground):
            page.lesson.show(card)
        self._playground.generate.redraw()

    def _card(self) -> Card:
        from engine.playground.lesson.noticing import is_recurrent_network

        step, number = self._step, self._index + 1
        title = f"Lesson {number} of {len(self._steps)} · {step.title}"
        finding = self._findings.get(self._index)
        onward = "next" if finding else "skip"
        if number == len(self._steps):
            onward = "finish"
        keys = f"[N] {onward}  [P] back  [L] hide" if number > 1 else f"[N] {onward}  [L] hide"
        if finding:
            return Card(title, finding, True, step.afterwards, keys)
        lacks_network = step.needs_network and not self._models().finished(is_recurrent_network)
        return Card(title, step.about, False, _NO_NETWORK if lacks_network else step.ask, keys)
