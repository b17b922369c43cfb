"""A form, whose fields are made from settings' declarations."""

from collections.abc import Mapping
from typing import Any, TypeVar

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus
from textual.widget import Widget
from textual.widgets import Static

from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.setting_names import choice_name, field_name
from engine.base.settings import Spec
from tui import actions
from tui.bindings import bindings
from tui.style import KEY, MUTED, line
from tui.widgets.canvas import Canvas, Drawn
from tui.widgets.dialogs import Entry
from tui.widgets.page import Dialog
from tui.widgets.plot import flowed

T = TypeVar("T")

_AROUND_THE_FIELDS = 8  # rows: the box, its hint and the keys


class Choice(Canvas, can_focus=True):
    BINDINGS = bindings(actions.CHOICE)

    def __init__(self, options: dict[str, Any], value: Any, *, id: str | None = None) -> None:
        super().__init__(id=id)
        self.options, self.value = options, value

    def action_turn(self, change: int) -> None:
        values = list(self.options.values())
        self.value = values[(values.index(self.value) + change) % len(values)]
        self.redraw()
        if isinstance(self.screen, Form):  # at once, since the next key may be for a field that this shows
            self.screen.choice_changed(self)

    def draw(self, width: int, height: int) -> Drawn:
        shown = [
            line((f"[{name}]", KEY) if value == self.value else (f" {name} ", MUTED))
            for name, value in self.options.items()
        ]
        if height > 1:
            return flowed(shown, width, gap="")
        # Those that do not fit are left out whole, and an arrow says so. The chosen one always shows.
        chosen = list(self.options.values()).index(self.value)
        start, stop = 0, len(shown)
        while stop - start > 1 and sum(each.cell_len for each in shown[start:stop]) > width - 2:
            start, stop = (start, stop - 1) if stop - 1 > chosen else (start + 1, stop)
        return [line(("‹" * (start > 0), KEY), *shown[start:stop], ("›" * (stop < len(shown)), KEY))]


def _field_for(spec: Spec, value: Any, blank: str, names: Mapping[str, str]) -> Entry | Choice:
    """`blank` is what to call a setting that is left as None. `names` translates any choices."""
    if spec.type is bool:
        return Choice({_("no"): False, _("yes"): True}, value, id=spec.name)
    if spec.choices:
        automatic = {blank: None} if spec.default is None else {}
        return Choice(
            automatic | {names.get(choice) or choice_name(choice): choice for choice in spec.choices},
            value,
            id=spec.name,
        )
    if spec.is_list:  # of regular expressions or of assignments, which a bar makes one
        return Entry("|".join(value), blank, id=spec.name)
    placeholder = blank if spec.default is None else _as_typed(spec.default)
    return Entry("" if value == spec.default else str(value), placeholder, id=spec.name)


def _as_typed(value: str | float) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def _value_of(spec: Spec, field: Entry | Choice) -> Any:
    return field.value if isinstance(field, Choice) else spec.parse(field.value)


class Form(Dialog[T]):
    BINDINGS = bindings(actions.FORM, actions.QUESTION)

    def __init__(
        self, title: str, declared: Mapping[str, Spec], values: Mapping[str, Any], blanks: Mapping[str, str]
    ) -> None:
        super().__init__(title)
        self._specs = dict(declared)
        self.fields = {
            name: _field_for(
                spec, values.get(name, spec.default), blanks.get(name, _("auto")), self.choice_names()
            )
            for name, spec in declared.items()
        }
        self.rows = {
            name: Horizontal(
                Static(field_name(declared[name].title), classes="label"),
                field,
                classes="field",
                id=f"{name}-row",
            )
            for name, field in self.fields.items()
        }

    def compose_box(self) -> ComposeResult:
        yield Vertical(*self.rows.values(), id="fields")

    def choice_names(self) -> Mapping[str, str]:
        """For choices that are the form's own."""
        return {}

    def build(self, values: dict[str, Any]) -> T:
        """The form's result from its visible fields. Raises `UserError` if they will not do."""
        raise NotImplementedError

    def fill_in(self, name: str, value: Any) -> None:
        field = self.fields[name]
        if isinstance(field, Entry):
            field.value = "" if value in (None, ()) else _as_typed(value)
        else:
            field.value = value
            field.redraw()

    def plays_a_part(self, spec: Spec) -> bool:
        return spec.only_with is None or self.fields[spec.only_with[0]].value == spec.only_with[1]

    def choice_changed(self, choice: Choice) -> None:
        """For a form in which one field depends on another."""

    def about(self, name: str) -> str:
        return self._specs[name].help

    def on_resize(self) -> None:
        self.query_one("#fields").styles.max_height = self.app.size.height - _AROUND_THE_FIELDS

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        self.hints.show(self.about(str(event.widget.id)))
        self.call_after_refresh(self._scroll_to_focus)  # by then a row that has just been shown has its place
        for name, row in self.rows.items():
            row.query_one(".label").set_class(name == event.widget.id, "current")

    def _scroll_to_focus(self) -> None:
        if self.focused:
            self.focused.scroll_visible(animate=False)

    def action_field(self, change: int) -> None:
        """Textual would go by places on screen, and a row that has just been shown has none yet."""
        shown: list[Widget] = [field for name, field in self.fields.items() if self.rows[name].display]
        index = shown.index(self.focused) + change if self.focused in shown else 0
        self.set_focus(shown[index % len(shown)])

    def action_submit(self) -> None:
        try:
            shown = {name: field for name, field in self.fields.items() if self.rows[name].display}
            values = {name: _value_of(self._specs[name], field) for name, field in shown.items()}
            self.leave(self.build(values))
        except UserError as error:
            self.complain(error.problem)
