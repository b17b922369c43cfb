"""What the three panes share."""

from typing import ClassVar

from rich.text import Text
from textual.message import Message

from engine.base.notes import Note
from tui.widgets.canvas import Canvas
from tui.widgets.page import Page, page_of


class Pane(Canvas, can_focus=True):
    TITLE: ClassVar[str]
    _heading: Text | None = None
    #: Until the user sets to work, a pane says what it is in place of its figures.
    is_introducing = True

    class Wanted(Message):
        """The pane asks to be shown and focused."""

        def __init__(self, pane: "Pane") -> None:
            super().__init__()
            self.pane = pane

    @property
    def page(self) -> Page[object]:
        return page_of(self)

    def hint(self) -> str:
        """One line of plain words on the control or figure in focus."""
        raise NotImplementedError

    def heading(self) -> Text:
        return Text(self.TITLE)

    def end_introduction(self) -> None:
        if self.is_introducing:
            self.is_introducing = False
            self.redraw()

    def focus_and_show(self) -> None:
        self.post_message(self.Wanted(self))

    def say(self, *remarks: str | Note) -> None:
        self.page.say(*remarks)

    def complain(self, *remarks: str | Note) -> None:
        self.page.complain(*remarks)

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
