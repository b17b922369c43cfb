"""The Training pane's dialogs: the forms for training and for training longer, and an import's progress."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any, NamedTuple

from engine import kinds
from engine.base.messages import N_, _
from engine.base.notes import Note
from engine.base.settings import Spec, specs
from engine.library.listing import Listing
from engine.runs.fine_tuning import INHERITED_SIZES
from engine.runs.request import TrainingSettings, training_specs
from engine.training.schedule import DEFAULT_SECONDS, Budget
from engine.workspace import Workspace
from tui.jobs import Job
from tui.widgets.dialogs import Waiting
from tui.widgets.form import Choice, Form

_ABOUT_FROM = N_("Fine-tune a network of another text. The base model stays as it is, and sets the sizes.")
_ABOUT_PRESET = N_("Fills in the form with a textbook model.")


class TrainingChoices(NamedTuple):
    name: str | None
    #: The keyword options of `Workspace.start`.
    options: dict[str, Any]
    is_network: bool


class TrainingForm(Form[TrainingChoices]):
    """Shows only the fields that the chosen kind of model has.

    It opens on a network, since opening a text has trained its n-gram already.
    """

    def __init__(self, corpus: str, base_models: Mapping[str, str], suggested: Mapping[str, Any]) -> None:
        """`base_models` could be fine-tuned, and each has its kind. `suggested` is filled in."""
        self._base_models = base_models
        settings = training_specs()
        budget = specs(Budget)
        del settings["threads"]  # the app chooses those
        presets = tuple(name for kind in kinds.KINDS.values() for name in kind.presets)
        declared = {
            "model": settings.pop("model"),
            "preset": Spec("preset", str, None, _ABOUT_PRESET, choices=presets),
            "seconds": budget["seconds"],
            "epochs": budget["epochs"],
            "from": Spec("from", str, None, _ABOUT_FROM, choices=tuple(base_models)),
            **settings,
            "name": Spec("name", str, None, N_("What to call the model.")),
        }
        blanks = {
            "from": _("nothing"),
            "preset": _("none"),
            "seconds": _("up to {seconds:.0f}", seconds=DEFAULT_SECONDS),
            "epochs": "–",
        }
        super().__init__(
            _("Train on {corpus}", corpus=corpus), declared, {"model": "lstm", **suggested}, blanks
        )
        self._show_relevant()

    @property
    def _kind(self) -> kinds.Kind:
        return kinds.KINDS[self.fields["model"].value]

    def choice_names(self) -> Mapping[str, str]:
        return {name: _(name) for kind in kinds.KINDS.values() for name in kind.presets}

    def on_choice_changed(self, event: Choice.Changed) -> None:
        if event.choice.id == "preset":
            defaults = self._kind.settings()
            for name, value in asdict(self._kind.presets.get(event.choice.value, defaults)).items():
                self.fill_in(name, value)
        elif event.choice.id == "from" and event.choice.value:
            self.fill_in("model", self._base_models[event.choice.value])
        elif event.choice.id == "model" and self._base_models:
            self.fill_in("from", None)
        self._show_relevant()

    def build(self, values: dict[str, Any]) -> TrainingChoices:
        options = TrainingSettings.take(values).options() | Budget.take(values).changed()
        return TrainingChoices(values["name"], options | {"from_": values.get("from")}, self._kind.is_network)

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
        if self._kind.is_network and self._base_models:
            relevant.add("from")
            if self.fields["from"].value:
                relevant -= set(INHERITED_SIZES)
        for name, row in self.rows.items():
            row.display = name in relevant


class BudgetForm(Form[Budget]):
    def __init__(self, name: str) -> None:
        blanks = {"seconds": f"{DEFAULT_SECONDS:.0f}", "epochs": "–", "steps": "–"}
        super().__init__(_("Train {name} for longer", name=name), specs(Budget), {}, blanks)

    def build(self, values: dict[str, Any]) -> Budget:
        budget = Budget(**values)
        return budget if budget.is_given else Budget(seconds=DEFAULT_SECONDS)


class Importing(Waiting[Listing | Note]):
    """It closes with the new model, or with what went wrong."""

    def __init__(self, workspace: Workspace, source: str) -> None:
        super().__init__(_("Importing {source}", source=source), _("Once it is here, it works offline."))
        self._workspace, self._source = workspace, source
        self._job: Job[Listing] | None = None

    def on_mount(self) -> None:
        self._job = Job(
            self,
            lambda progress: self._workspace.import_model(self._source, progress=progress),
            self.leave,
            self.leave,
            self.show_progress,
        )

    def on_unmount(self) -> None:
        if self._job:
            self._job.cancel()
