"""The Training pane's dialogs: the forms for training and for training longer, and an import's progress."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from engine import kinds
from engine.base.hints import Fix
from engine.base.messages import N_, _
from engine.base.notes import Note
from engine.base.settings import Spec, specs
from engine.library.listing import Listing
from engine.library.retraining import settings_to_repeat
from engine.runs.fine_tuning import INHERITED_SIZES
from engine.runs.presets import PRESETS
from engine.runs.request import TrainingSettings, training_specs
from engine.training.schedule import DEFAULT_SECONDS, Budget
from engine.workspace import Workspace
from tui.jobs import Job
from tui.widgets.dialogs import Waiting
from tui.widgets.form import Choice, Form

_ABOUT_FROM = N_("Fine-tune a network of another text. The base model stays as it is, and sets the sizes.")
_ABOUT_PRESET = N_("Fills in the form with a run that shows one idea.")
_LAST_FIELDS = ("recipe", "optimiser", "clip", "train_tokens", "seed", "device")


class TrainingChoices(NamedTuple):
    name: str | None
    #: The keyword options of `Workspace.start`.
    options: dict[str, Any]
    is_network: bool


class TrainingForm(Form[TrainingChoices]):
    """Shows only the fields that the chosen kind of model has.

    It opens on a network, since opening a text has trained its n-gram already.
    """

    AUTO_FOCUS = "#model"
    OFFERS_PRESETS = True

    def __init__(
        self,
        title: str,
        base_models: Mapping[str, str],
        suggested: Mapping[str, Any],
        blanks: Mapping[str, str] | None = None,
    ) -> None:
        """`base_models` could be fine-tuned, and each has its kind. `suggested` is filled in."""
        self._base_models = base_models
        settings = training_specs()
        del settings["threads"]  # the app chooses those
        declared = {
            "preset": Spec("preset", str, None, _ABOUT_PRESET, choices=tuple(PRESETS)),
            "model": settings.pop("model"),
            **specs(Budget),
            "from": Spec("from", str, None, _ABOUT_FROM, choices=tuple(base_models)),
            **{name: settings[name] for name in sorted(settings, key=_LAST_FIELDS.__contains__)},
            "name": Spec("name", str, None, N_("What to call the model.")),
        }
        usual_blanks = {
            "from": _("nothing"),
            "preset": _("none"),
            "seconds": _("up to {seconds:.0f}", seconds=DEFAULT_SECONDS),
            "epochs": "–",
            "steps": "–",
            "train_tokens": _("all"),
            "set": "–",
        }
        values = _values_of(suggested.get("preset")) | dict(suggested)
        super().__init__(title, declared, values, usual_blanks | dict(blanks or {}))
        self._show_relevant()

    @property
    def _kind(self) -> kinds.Kind:
        return kinds.KINDS[self.fields["model"].value]

    def choice_names(self) -> Mapping[str, str]:
        return {name: _(name) for name in PRESETS}

    def about(self, name: str) -> str:
        preset = PRESETS.get(self.fields["preset"].value)
        return _(preset.about) if preset and name in ("preset", "model") else super().about(name)

    def choice_changed(self, choice: Choice) -> None:
        if choice.id == "preset":
            values = _values_of(choice.value)
            for name in self.fields.keys() - {"preset", "name"}:
                self.fill_in(name, values.get(name, self._specs[name].default))
        elif choice.id == "from" and choice.value:
            self.fill_in("model", self._base_models[choice.value])
        elif choice.id == "model":
            self.fill_in("preset", None)
            if self._base_models:
                self.fill_in("from", None)
        self._show_relevant()
        self.hints.show(self.about(str(choice.id)))

    def build(self, values: dict[str, Any]) -> TrainingChoices:
        settings = TrainingSettings.take(values)
        if not values.get("from"):  # a base model has its arguments already
            settings.check_arguments()
        options = settings.options() | Budget.take(values).changed()
        return TrainingChoices(values["name"], options | {"from_": values.get("from")}, self._kind.is_network)

    def _show_relevant(self) -> None:
        relevant = {"model", "name"}
        if self.OFFERS_PRESETS:
            relevant.add("preset")
        if self._kind.is_network:
            relevant |= {*specs(Budget), "seed", "device"}
        for name, spec in specs(self._kind.settings).items():
            self._specs[name] = spec  # kinds that share a setting each have their own words for it
            if self.plays_a_part(spec):
                relevant.add(name)
        if self._kind.is_network and self._base_models:
            relevant.add("from")
            if self.fields["from"].value:
                relevant -= {*INHERITED_SIZES, "set"}
        for name, row in self.rows.items():
            row.display = name in relevant


def _values_of(preset: str | None) -> dict[str, Any]:
    return {"model": "lstm", **(PRESETS[preset].options if preset else {})}


class RetrainingForm(TrainingForm):
    """Opens with a run's own settings, on the one that is most worth changing."""

    OFFERS_PRESETS = False

    def __init__(self, listing: Listing) -> None:
        settings = settings_to_repeat(listing)
        base = settings.pop("from_", None)
        chosen = {
            name: _("auto, last time {value}", value=value) for name, value in listing.run.sizes.items()
        }
        super().__init__(
            _("Train {name} again: change a setting", name=listing.name),
            {base: settings["model"]} if base else {},
            settings | {"from": base},
            {name: words for name, words in chosen.items() if name != "device"},
        )
        hint = listing.problem and listing.problem.hint
        wanted = ["clip"] if hint and hint.action is Fix.CLIP else ["rate", "order"]
        self._first_field = next((name for name in wanted if self.rows[name].display), "model")

    def on_mount(self) -> None:
        self.set_focus(self.fields[self._first_field])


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
