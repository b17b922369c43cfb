"""A form's fields, each made from a setting's declaration."""

from typing import Any, ClassVar

from rich.text import Text
from textual.binding import Binding, BindingType
from textual.message import Message
from textual.widgets import Input

from engine.base.settings import Spec
from engine.base.visible import visible
from tui.style import KEY, MUTED, line, tail
from tui.widgets.canvas import Canvas, Drawn


class Entry(Input):
    """One line of typing. Its cursor is steady, since a blink costs bytes on a slow link."""

    def __init__(self, value: str = "", placeholder: str = "", *, id: str | None = None) -> None:
        super().__init__(visible(value), placeholder, id=id, compact=True)
        self.cursor_blink = False


class Choice(Canvas, can_focus=True):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("left", "turn(-1)", "change", key_display="←→"),
        Binding("right,space", "turn(1)", show=False),
    ]

    class Changed(Message):
        def __init__(self, choice: "Choice") -> None:
            super().__init__()
            self.choice = choice

    def __init__(self, options: dict[str, Any], value: Any, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.options, self.value = options, value

    def action_turn(self, change: int) -> None:
        values = list(self.options.values())
        self.value = values[(values.index(self.value) + change) % len(values)]
        self.redraw()
        self.post_message(self.Changed(self))

    def draw(self, width: int, height: int) -> Drawn:
        shown = [
            line((f"[{name}]", KEY) if value == self.value else (f" {name} ", MUTED))
            for name, value in self.options.items()
        ]
        through_chosen = list(self.options.values()).index(self.value) + 1
        start = tail(Text().join(shown[:through_chosen]), width - 1)  # so that the chosen one always shows
        return [line(start, *shown[through_chosen:])]


def field_for(spec: Spec, value: Any, blank: str = "auto") -> Entry | Choice:
    """`blank` is what to call a setting that is left as None."""
    if spec.type is bool:
        return Choice({"no": False, "yes": True}, value, id=spec.name)
    if spec.choices:
        automatic = {blank: None} if spec.default is None else {}
        return Choice(automatic | {choice: choice for choice in spec.choices}, value, id=spec.name)
    if spec.is_list:  # of regular expressions, which a bar makes one
        return Entry("|".join(value), blank, id=spec.name)
    placeholder = blank if spec.default is None else as_typed(spec.default)
    return Entry("" if value == spec.default else str(value), placeholder, id=spec.name)


def as_typed(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def value_of(spec: Spec, field: Entry | Choice) -> Any:
    return field.value if isinstance(field, Choice) else spec.parse(field.value)
