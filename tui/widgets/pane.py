"""What the three panes share."""

from typing import ClassVar

from rich.text import Text
from textual.message import Message as Event

from engine.base.messages import Message
from engine.base.notes import Note
from tui.actions import Place
from tui.widgets.canvas import Canvas
from tui.widgets.page import Page, Subject, page_of


class Pane(Canvas, can_focus=True):
    PLACE: ClassVar[Place]
    _heading: Text | None = None
    #: Until the user sets to work, a pane says what it is in place of its numbers.
    is_introducing = True

    class Wanted(Event):
        """The pane asks to be shown and focused."""

        def __init__(self, pane: "Pane") -> None:
            super().__init__()
            self.pane = pane

    @property
    def page(self) -> Page[object]:
        return page_of(self)

    def hint(self) -> str:
        """One line of plain words on the control or number in focus."""
        raise NotImplementedError

    def subject(self) -> Subject:
        raise NotImplementedError

    def heading(self) -> Text:
        return Text(self.PLACE.heading)

    def end_introduction(self) -> None:
        if self.is_introducing:
            self.is_introducing = False
            self.redraw()

    def focus_and_show(self) -> None:
        self.post_message(self.Wanted(self))

    def say(self, *notes: Message | Note) -> None:
        self.page.say(*notes)

    def complain(self, *notes: Message | Note) -> None:
        self.page.complain(*notes)

    def redraw(self) -> None:
        super().redraw()
        heading = self.heading()
        if heading != self._heading:
            self._heading = self.border_title = heading  # setting it repaints the whole pane
        if self.is_attached and self.screen.focused is self and isinstance(self.screen, Page):
            self.screen.hints.show(self.hint())

    def on_mount(self) -> None:
        self.redraw()

    def on_focus(self) -> None:
        self.redraw()
