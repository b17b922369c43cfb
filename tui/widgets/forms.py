"""The forms for reading a corpus and for training. Their fields are the settings' declarations."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, ClassVar, NamedTuple, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.events import DescendantFocus
from textual.widgets import Static

from engine import kinds
from engine.base.errors import UserError
from engine.base.settings import Settings, Spec, specs
from engine.corpus.reading import Reading
from engine.lab.settings import TaskSettings
from engine.runs.fine_tuning import INHERITED_SIZES
from engine.runs.settings import Training, training_specs
from engine.training.budget import DEFAULT_SECONDS, Budget
from tui.widgets.fields import Choice, Entry, as_typed, field_for, value_of
from tui.widgets.page import Dialog

T = TypeVar("T")

_ABOUT_FROM = "Go on from a network of another text. It stays as it is, and the new one has its sizes."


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
        self._specs = dict(declared)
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

    def plays_a_part(self, spec: Spec) -> bool:
        return spec.only_with is None or self.fields[spec.only_with[0]].value == spec.only_with[1]

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        self.hints.show(self._specs[str(event.widget.id)].help)
        for name, row in self.rows.items():
            row.query_one(".label").set_class(name == event.widget.id, "current")

    def action_submit(self) -> None:
        try:
            shown = {name: field for name, field in self.fields.items() if self.rows[name].display}
            values = {name: value_of(self._specs[name], field) for name, field in shown.items()}
            self.leave(self.build(values))
        except UserError as error:
            self.complain(error.problem)


class ReadingForm(Form[Reading]):
    def __init__(self, name: str, reading: Reading) -> None:
        self._strip = reading.strip
        blanks = {"speaker": "everyone", "strip": "nothing"}
        super().__init__(f"How to read {name}", specs(Reading), asdict(reading), blanks)
        self._show_relevant()

    def on_choice_changed(self, event: Choice.Changed) -> None:
        self._show_relevant()

    def _show_relevant(self) -> None:
        for name, spec in specs(Reading).items():
            self.rows[name].display = self.plays_a_part(spec)

    def build(self, values: dict[str, Any]) -> Reading:
        if values["strip"] == ("|".join(self._strip),):  # as the field shows several
            values["strip"] = self._strip
        return Reading(**values)


class BudgetForm(Form[Budget]):
    def __init__(self, name: str) -> None:
        blanks = {"seconds": f"{DEFAULT_SECONDS:.0f}", "epochs": "–", "steps": "–"}
        super().__init__(f"Train {name} for longer", specs(Budget), {}, blanks)

    def build(self, values: dict[str, Any]) -> Budget:
        budget = Budget(**values)
        return budget if budget.is_given else Budget(seconds=DEFAULT_SECONDS)


class TaskForm(Form[TaskSettings]):
    def __init__(self, settings: TaskSettings) -> None:
        declared = specs(TaskSettings)
        declared["task"] = replace(declared["task"], default=settings.task)  # one at a time, and never all
        super().__init__("Set a task", declared, asdict(settings), {"length": "default"})

    def build(self, values: dict[str, Any]) -> TaskSettings:
        return TaskSettings(**values)


class TrainingRequest(NamedTuple):
    name: str | None
    #: The keyword options of `Workspace.start`.
    options: dict[str, Any]
    is_network: bool


class TrainingForm(Form[TrainingRequest]):
    """Shows only the fields that the chosen kind of model has.

    It opens on a network, since opening a text has trained its n-gram already.
    """

    def __init__(self, corpus: str, origins: Mapping[str, str], suggested: Mapping[str, Any]) -> None:
        """`origins` are the networks that could go on, each with its kind. `suggested` is filled in."""
        self._origins = origins
        settings = training_specs()
        budget = specs(Budget)
        del settings["threads"]  # the app chooses those
        presets = tuple(name for kind in kinds.KINDS.values() for name in kind.presets)
        about_presets = "Fills in the form with a textbook model."
        declared = {
            "model": settings.pop("model"),
            "preset": Spec("preset", str, None, about_presets, choices=presets),
            "seconds": budget["seconds"],
            "epochs": budget["epochs"],
            "from": Spec("from", str, None, _ABOUT_FROM, choices=tuple(origins)),
            **settings,
            "name": Spec("name", str, None, "What to call the model."),
        }
        blanks = {
            "from": "nothing",
            "preset": "none",
            "seconds": f"up to {DEFAULT_SECONDS:.0f}",
            "epochs": "–",
        }
        super().__init__(f"Train on {corpus}", declared, {"model": "lstm", **suggested}, blanks)
        self._show_relevant()

    @property
    def _kind(self) -> kinds.Kind:
        return kinds.KINDS[self.fields["model"].value]

    def on_choice_changed(self, event: Choice.Changed) -> None:
        if event.choice.id == "preset":
            defaults = self._kind.settings()
            self._fill_in(self._kind.presets.get(event.choice.value, defaults))
        elif event.choice.id == "from" and event.choice.value:
            self._set("model", self._origins[event.choice.value])
        elif event.choice.id == "model" and self._origins:
            self._set("from", None)
        self._show_relevant()

    def build(self, values: dict[str, Any]) -> TrainingRequest:
        options = Training.take(values).options() | Budget.take(values).changed()
        return TrainingRequest(values["name"], options | {"from_": values.get("from")}, self._kind.is_network)

    def _fill_in(self, preset: Settings) -> None:
        for name, value in asdict(preset).items():
            self._set(name, value)

    def _set(self, name: str, value: Any) -> None:
        field = self.fields[name]
        if isinstance(field, Entry):
            field.value = "" if value is None else as_typed(value)
        else:
            field.value = value
            field.redraw()

    def _show_relevant(self) -> None:
        relevant = {"model", "name"}
        if self._kind.presets:
            relevant.add("preset")
        if self._kind.is_network:
            relevant |= {"seconds", "epochs", "seed", "device"}
        for name, spec in specs(self._kind.settings).items():
            self._specs[name] = spec  # kinds that share a setting each have their own words for it
            if self.plays_a_part(spec):
                relevant.add(name)
        if self._kind.is_network and self._origins:
            relevant.add("from")
            if self.fields["from"].value:
                relevant -= set(INHERITED_SIZES)
        for name, row in self.rows.items():
            row.display = name in relevant
