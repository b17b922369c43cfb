"""What a user asks to have trained. The kinds of model, and their settings, come from the table."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from engine import kinds
from engine.base.errors import UserError
from engine.base.settings import Settings, Spec, specs
from engine.kinds import KINDS, NGRAM, Kind
from engine.training.job import CommonSettings


@dataclass(frozen=True)
class Training:
    model: str
    #: The settings of that kind of model, and those that all kinds have.
    own: Settings
    common: CommonSettings

    @classmethod
    def take(cls, options: dict[str, Any]) -> "Training":
        """Build it from, and remove its settings from, a bag of keyword options."""
        kinds.check_usable(options.get("model"))
        model = _model_spec().check(options.pop("model", NGRAM))
        own = KINDS[model].settings.take(options)
        _take_foreign(options, model)
        return cls(model, own, CommonSettings.take(options))

    @property
    def kind(self) -> Kind:
        return KINDS[self.model]

    @property
    def nickname(self) -> str:
        """A few letters for a model's default name, such as kn3 or lstm."""
        return self.own.nickname() or self.model

    def options(self) -> dict[str, Any]:
        """The inverse of `take`."""
        return {"model": self.model, **asdict(self.own), **asdict(self.common)}

    def flags(self) -> list[str]:
        """The command-line words that give it."""
        model = [] if self.model == NGRAM else ["--model", self.model]
        return [*model, *self.own.flags(), *self.common.flags()]


def training_specs() -> dict[str, Spec]:
    """Every setting of every kind. Where kinds share a name, the help has each one's words for it."""
    declared = {"model": _model_spec()}
    fullest_first = sorted(kinds.trainable().values(), key=lambda kind: -len(specs(kind.settings)))
    for name in dict.fromkeys(name for kind in fullest_first for name in specs(kind.settings)):
        owners = _owners(name)
        by_help: dict[str, list[str]] = {}
        for model, spec in owners.items():
            by_help.setdefault(spec.help, []).append(model)
        declared[name] = next(iter(owners.values()))
        if len(by_help) > 1:
            about = " ".join(f"For {_joined(models, 'or')}: {help}" for help, models in by_help.items())
            declared[name] = replace(declared[name], help_template=about)
    return declared | specs(CommonSettings)


def _owners(setting: str) -> dict[str, Spec]:
    """The kinds that have this setting, each with its own declaration."""
    declared = {model: specs(kind.settings) for model, kind in kinds.trainable().items()}
    return {model: own[setting] for model, own in declared.items() if setting in own}


def _joined(models: list[str], conjunction: str) -> str:
    *others, last = models
    return f"{', '.join(others)} {conjunction} {last}" if others else last


def _model_spec() -> Spec:
    networks = [name for name in kinds.trainable() if kinds.is_network(name)]
    about = f"An n-gram counts; {_joined(networks, 'and')} are networks that learn."
    if own := [name for name, kind in KINDS.items() if kind.is_plugin]:
        about += f" From your own file: {_joined(own, 'and')}."
    return Spec("model", str, NGRAM, about, choices=tuple(kinds.trainable()))


def _take_foreign(options: dict[str, Any], model: str) -> None:
    """Another kind's setting may be given only at its default, as a stored run has them all."""
    for kind in kinds.trainable().values():
        for name, spec in specs(kind.settings).items():
            if options.pop(name, spec.default) != spec.default:
                hint = f"Leave it out, or give --model {_joined(list(_owners(name)), 'or')}."
                if KINDS[model].is_plugin:
                    hint = f"{model}.__init__ has no argument that stands for it. {hint}"
                raise UserError(f"{name} is not a setting of the {model} model.", hint)
