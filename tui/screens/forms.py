"""The forms for reading a corpus and for training. Their fields are the settings' declarations."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, ClassVar, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import DescendantFocus
from textual.widgets import Static

from engine.corpus.reading import Reading
from engine.errors import UserError
from engine.settings import Spec, specs
from engine.training.settings import (
    DEFAULT_SECONDS,
    NETWORK_SETTINGS,
    NGRAM,
    NGRAM_SETTINGS,
    PRESETS,
    Budget,
    Training,
)  # fmt: skip
from tui.screens.base import Dialog
from tui.widgets.fields import Choice, Entry, field_for, value_of

T = TypeVar("T")


class Form(Dialog[T]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up", "app.focus_previous", "field", key_display="↑↓"),
        Binding("down", "app.focus_next", show=False),
        Binding("enter", "submit", "ok", key_display="enter", priority=True),
    ]

    def __init__(
        self, title: str, declared: Mapping[str, Spec], values: Mapping[str, Any], blanks: Mapping[str, str]
    ) -> None:
        super().__init__(title)
        self._specs = declared
        self.fields = {
            name: field_for(spec, values.get(name, spec.default), blanks.get(name, "auto"))
            for name, spec in declared.items()
        }
        self.rows = {
            name: Horizontal(Static(declared[name].title, classes="label"), field, classes="field")
            for name, field in self.fields.items()
        }

    def compose_box(self) -> ComposeResult:
        yield from self.rows.values()

    def build(self, values: dict[str, Any]) -> T:
        """The form's result from its visible fields. Raises `UserError` if they will not do."""
        raise NotImplementedError

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        self.hints.show(self._specs[str(event.widget.id)].help)

    def action_submit(self) -> None:
        try:
            shown = {name: field for name, field in self.fields.items() if self.rows[name].display}
            self.leave(
                self.build({name: value_of(self._specs[name], field) for name, field in shown.items()})
            )
        except UserError as error:
            self.complain(str(error))


class ReadingForm(Form[Reading]):
    def __init__(self, name: str, reading: Reading) -> None:
        super().__init__(f"How to read {name}", specs(Reading), asdict(reading), {})

    def build(self, values: dict[str, Any]) -> Reading:
        return Reading(**values)


class BudgetForm(Form[Budget]):
    def __init__(self, name: str) -> None:
        blanks = {"seconds": f"{DEFAULT_SECONDS:.0f}", "epochs": "–", "steps": "–"}
        super().__init__(f"Train {name} for longer", specs(Budget), {}, blanks)

    def build(self, values: dict[str, Any]) -> Budget:
        return (
            Budget(**values)
            if any(v is not None for v in values.values())
            else Budget(seconds=DEFAULT_SECONDS)
        )


class Order(NamedTuple):
    name: str | None
    settings: Training
    budget: Budget


class TrainingForm(Form[Order]):
    """Shows only the fields that the chosen kind of model has.

    It opens on a network, since opening a text has trained its n-gram already.
    """

    def __init__(self, corpus: str) -> None:
        own, budget = specs(Training), specs(Budget)
        declared = {
            "model": own["model"],
            "preset": Spec(
                "preset", str, None, "Fills in the form with a textbook model.", None, None, tuple(PRESETS)
            ),
            **{name: own[name] for name in NGRAM_SETTINGS},
            **{name: budget[name] for name in ("seconds", "epochs")},
            **{name: own[name] for name in (*NETWORK_SETTINGS, "seed", "device")},
            "name": Spec("name", str, None, "What to call the model.", None, None, ()),
        }
        blanks = {"preset": "none", "seconds": f"up to {DEFAULT_SECONDS:.0f}", "epochs": "–"}
        super().__init__(f"Train on {corpus}", declared, {"model": "lstm"}, blanks)
        self._show_relevant()

    def on_choice_changed(self, event: Choice.Changed) -> None:
        if event.choice.id == "preset":
            preset = PRESETS.get(event.choice.value, Training())
            for name in NGRAM_SETTINGS:
                field, value = self.fields[name], getattr(preset, name)
                if isinstance(field, Entry):
                    field.value = "" if value is None else f"{value:g}"
                else:
                    field.value = value
                    field.redraw()
        self._show_relevant()

    def build(self, values: dict[str, Any]) -> Order:
        return Order(values["name"], Training.take(values), Budget.take(values))

    def _show_relevant(self) -> None:
        counting = self.fields["model"].value == NGRAM
        for name, row in self.rows.items():
            row.display = name in ("model", "name") or (name in ("preset", *NGRAM_SETTINGS)) == counting
        self.rows["alpha"].display &= self.fields["smoothing"].value == "add"
