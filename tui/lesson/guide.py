"""Leads through the lesson: it keeps the place, sets each step up, and notices when it is done."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from engine.base.errors import UserError
from engine.base.formatting import clamp
from engine.base.messages import N_, Message, _, from_stored, pgettext, to_stored
from engine.base.notes import Note
from engine.decoding.settings import Sampler
from tui.actions import ACTIONS, keyed
from tui.hints import with_keys
from tui.playground import Playground
from tui.transformer.pages import RACE
from tui.widgets.footer import Card
from tui.widgets.page import pages_of

if TYPE_CHECKING:
    from engine.playground.findings import Models
    from engine.playground.session import Session
    from tui.lesson.steps import Step

_THE_END = N_(
    "That was the lesson. {report_key} writes a report on your models, {open_key} opens another text, "
    "and {palette_key} finds the rest."
)
_NO_NETWORK = N_(
    "This needs an LSTM of the text. Press [{train_key}], and then [{submit_key}], to train one."
)


class Guide:
    def __init__(self, playground: Playground, perform: Callable[[str], None]) -> None:
        """`perform` calls an action by its id."""
        self._playground, self._perform = playground, perform
        self.is_open = False
        #: The present step's key.
        self._key = 0
        #: Of the steps that have been done, by their key.
        self._findings: dict[int, Message] = {}
        #: The key of the text that they are of.
        self._text: str | None = None
        #: The user's own, while a step has them change it.
        self._temperature: float | None = None

    def begin(self, preferences: Mapping[str, Any]) -> None:
        """Take up where the last sitting left off."""
        self._text = self._playground.text_key
        key = preferences.get("lesson_step")
        if isinstance(key, int):
            self._key = clamp(key, 0, len(self._all_steps) - 1)
        if finding := preferences.get("lesson_finding"):
            with suppress(ValueError):
                self._findings[self._key] = from_stored(finding)
        if self.is_open or preferences.get("lesson_open") is True:
            self.is_open = True
            self._playground.end_introduction()
            self._draw()

    def toggle(self) -> None:
        self.is_open = not self.is_open
        if self.is_open and self._key not in self._findings:
            self._set_up()
        self._remember()

    def turn(self, change: int) -> None:
        if self._temperature is not None:
            generate = self._playground.generate
            generate.set_sampler(replace(generate.sliders.sampler, temperature=self._temperature))
            self._temperature = None
        steps = self._steps
        index = max(steps.index(self._step) + change, 0)
        if index < len(steps):
            self._key = steps[index].key
            self._set_up()
        else:
            self._key, self.is_open, self._findings = 0, False, {}
            self._playground.come_back()
            self._playground.say(keyed(_THE_END))
        self._remember()

    def notice(self, record: object) -> None:
        if not (self.is_open and isinstance(record, self._step.awaits)):
            return
        step = self._step

        def find(session: "Session") -> Note | None:
            try:
                return step.find(session, record)
            except UserError as error:  # as for a model that came without its text
                return error.problem

        def found(finding: Note | None) -> None:
            if finding:
                if step.key not in self._findings:
                    self._playground.say()  # that a run has finished need not be said twice
                self._findings[step.key] = with_keys(finding)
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
    def _all_steps(self) -> "tuple[Step, ...]":
        """They need the engine, which the first frame does without."""
        from tui.lesson.steps import STEPS

        return STEPS

    @property
    def _steps(self) -> "list[Step]":
        from engine.playground.repetition import pretrained_among

        has_pretrained = bool(pretrained_among(self._playground.training.listings))
        return [
            each
            for each in self._all_steps
            if has_pretrained or not each.needs_pretrained or each is self._step
        ]

    @property
    def _step(self) -> "Step":
        return next(each for each in self._all_steps if each.key == self._key)

    def _models(self) -> "Models":
        from engine.playground.findings import Models

        return Models(self._playground.models_of_text)

    def _set_up(self) -> None:
        """Go to where the step's keys work, with its model. No text is lost."""
        playground, step = self._playground, self._step
        model = self._models().best(step.uses) if step.uses else None

        def set_up(session: "Session") -> None:
            session.stop_looking_inside()
            if model:
                session.use(model.name)
            if step.begins_at:
                step.begins_at(session)
                session.explorer.select(0)

        if step.awaits is Sampler and self._temperature is None:
            self._temperature = playground.generate.sliders.sampler.temperature
        playground.come_back()
        playground.end_introduction()
        self._perform(step.pane)
        if model:
            playground.training.select(model.name)
        playground.generate.steer(set_up, "start")
        playground.say()
        self.notice_models()

    def _remember(self) -> None:
        finding = to_stored(self._findings[self._key]) if self._key in self._findings else None
        place = {"lesson_step": self._key, "lesson_open": self.is_open, "lesson_finding": finding}
        self._playground.driver.do(lambda session: session.preferences.update(place))
        self._draw()

    def _draw(self) -> None:
        card = self._card() if self.is_open else None
        for page in pages_of(self._playground):
            page.lesson.show(card)
        self._playground.suggested_model = self._step.suggests if self.is_open else {}
        self._playground.generate.first_page = self._step.page if self.is_open else RACE
        self._playground.pane.redraw()

    def _card(self) -> Card:
        from engine.playground.findings import is_recurrent_network

        step, number = self._step, self._steps.index(self._step) + 1
        title = _(
            "Lesson {number} of {total} · {title}", number=number, total=len(self._steps), title=_(step.title)
        )
        finding = self._findings.get(self._key)
        labels = {
            "code": _("code"),
            "next_step": pgettext("lesson", "next") if finding else _("skip"),
            "previous_step": pgettext("lesson", "back"),
            "lesson": _("hide"),
        }
        if number == len(self._steps):
            labels["next_step"] = _("finish")
        if number == 1:
            del labels["previous_step"]
        keys = "  ".join(f"[{ACTIONS[name].key}] {label}" for name, label in labels.items())
        if finding:
            return Card(title, finding, True, keyed(step.afterwards), keys, step.topic)
        lacks_network = step.needs_network and not self._models().finished(is_recurrent_network)
        ask = keyed(_NO_NETWORK if lacks_network else step.ask)
        return Card(title, _(step.about), False, ask, keys, step.topic)
