"""What a user asks to have trained, as one typed record.

Keyword options are parsed here, once. The kinds of model, and the settings of each, come from `kinds.py`.
"""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Self

from engine import kinds
from engine.base.assignments import as_words
from engine.base.errors import UserError
from engine.base.formatting import listed_in_full
from engine.base.messages import Message, _, ngettext, sentences
from engine.base.records import checked
from engine.base.settings import Settings, Spec, refuse_leftovers, specs
from engine.corpus.corpus import Corpus
from engine.corpus.files.sources import Source
from engine.corpus.reading import Reading
from engine.kinds import KINDS, NGRAM, Kind, PluginSettings
from engine.runs.fine_tuning import BaseModel
from engine.store.folder import Folder, Manifest
from engine.training.job import CommonSettings
from engine.training.schedule import Budget


@dataclass(frozen=True)
class TrainingSettings:
    #: The name of the kind of model, as `--model` gives it.
    model: str
    #: The settings of that kind, and those that all kinds have.
    own: Settings
    common: CommonSettings

    @classmethod
    def take(cls, options: dict[str, Any]) -> Self:
        """Build the settings from, and remove them from, a dictionary of keyword options."""
        kinds.check_usable(options.get("model"))
        model = _model_spec().check(options.pop("model", NGRAM))
        own = KINDS[model].settings.take(options)
        _take_other_kinds_settings(options, model)
        return cls(model, own, CommonSettings.take(options))

    @property
    def kind(self) -> Kind:
        return KINDS[self.model]

    @property
    def nickname(self) -> str:
        """A few letters for a model's default name, such as kn3 or lstm."""
        return self.own.nickname() or self.model

    def check_arguments(self) -> None:
        """Refuse a user's class that cannot be made with what `--set` gives."""
        if self.kind.check_arguments and isinstance(self.own, PluginSettings):
            self.kind.check_arguments(self.own.set)

    def options(self) -> dict[str, Any]:
        """The inverse of `take`, and what a manifest stores."""
        return {"model": self.model, **asdict(self.own), **asdict(self.common)}

    def flags(self) -> list[str]:
        """The command-line words that give these settings."""
        model = [] if self.model == NGRAM else ["--model", self.model]
        return [*model, *self.own.flags(), *self.common.flags()]


@dataclass(frozen=True)
class Texts:
    """A corpus that is yet to be read."""

    sources: tuple[Source, ...]
    reading: Reading
    #: A validation text, to use in place of a part of the sources.
    valid: Source | None


@dataclass(frozen=True)
class RunRequest:
    """All that a new run needs. Its settings have been checked."""

    #: None asks for a default name.
    name: str | None
    corpus: Corpus | Texts
    settings: TrainingSettings
    budget: Budget
    #: The network to fine-tune, if any.
    base: BaseModel | None

    @classmethod
    def parse(
        cls,
        sources: Sequence[Source | Corpus],
        *,
        name: str | None,
        valid: Source | None,
        base: BaseModel | None,
        options: dict[str, Any],
    ) -> Self:
        """From the arguments of `Workspace.train`. Every option must belong to one group of settings."""
        unread = tuple(source for source in sources if not isinstance(source, Corpus))
        is_unread = len(unread) == len(sources)
        options = options | {"set": as_words(options.get("set") or ())}
        if base:
            options = base.with_inherited(options, reads_text=is_unread)

        settings, budget = TrainingSettings.take(options), Budget.take(options)
        settings.check_arguments()
        reading = {key: options.pop(key) for key in specs(Reading) if key in options}
        refuse_leftovers(options, [*training_specs(), *specs(Budget), *specs(Reading), "valid", "from_"])
        corpus = Texts(unread, Reading(**reading), valid) if is_unread else _as_read(sources, valid, reading)
        return cls(name, corpus, settings, budget, base)


def stored_settings(folder: Folder, manifest: Manifest) -> tuple[TrainingSettings, list[Budget]]:
    """A request's settings as its manifest has them, with each budget that the run has been given."""
    with folder.reading():
        if manifest.training is None or not manifest.budgets:
            raise ValueError("it has no settings or no budget")
        kinds.check_known(folder, manifest)
        try:
            settings = TrainingSettings.take(dict(manifest.training))
        except UserError as error:
            raise ValueError(error.cause) from None
        return settings, checked(manifest.budgets, list[Budget])


def _as_read(sources: Sequence[Source | Corpus], valid: Source | None, reading: dict[str, Any]) -> Corpus:
    """A corpus that has been read already must come alone."""
    corpus, *others = sources
    if not isinstance(corpus, Corpus) or others or valid is not None or _asks_to_reread(corpus, reading):
        raise UserError(
            _("A corpus has been read already, so it takes no other text, no valid and no way of reading."),
            _("Give all of those to read(), and its result alone to this."),
        )
    if corpus.summary.is_joined:
        raise UserError(
            _("This copy of {corpus} belongs to a model of several texts.", corpus=corpus.summary.name),
            _("Read the text again."),
        )
    return corpus


def _asks_to_reread(corpus: Corpus, reading: dict[str, Any]) -> bool:
    """Even a default may: lowercase=False, for a corpus that was read in lower case."""
    if Reading(**reading).changed():
        return True
    as_read = asdict(corpus.summary.reading)
    return any(value not in (None, as_read[name]) for name, value in reading.items())


def _take_other_kinds_settings(options: dict[str, Any], model: str) -> None:
    """They may be given only at their defaults, as an older manifest has them all."""
    if options.pop("set", ()):
        cause = _("{setting} is not a setting of the {model} model.", setting="set", model=model)
        raise UserError(cause, _("It is for a class of your own, which --plugin and --model name."))
    for kind in kinds.trainable().values():
        for name, spec in specs(kind.settings).items():
            if options.pop(name, spec.default) != spec.default:
                raise _not_a_setting(name, model)


def _not_a_setting(setting: str, model: str) -> UserError:
    owners = list(_declarations(setting))
    hint = ngettext(
        "Leave it out, or give --model {models}.",
        "Leave it out, or give --model one of {models}.",
        len(owners),
        models=listed_in_full(owners),
    )
    if KINDS[model].is_plugin and setting not in specs(kinds.BuiltInSettings):
        hint = sentences(_("{model}.__init__ has no argument that stands for it.", model=model), hint)
    return UserError(
        _("{setting} is not a setting of the {model} model.", setting=setting, model=model), hint
    )


# The declarations of all the kinds together, for the flags, the form and the docstrings.


@dataclass(frozen=True, kw_only=True)
class _SharedSpec(Spec):
    """A setting whose help depends on which kinds of model there are."""

    describe: Callable[[], Message]

    @property
    def help(self) -> Message:
        return self.describe()


def training_specs() -> dict[str, Spec]:
    """Every setting of every kind, by name."""
    fullest_first = sorted(kinds.trainable().values(), key=lambda kind: -len(specs(kind.settings)))
    names = dict.fromkeys(name for kind in fullest_first for name in specs(kind.settings))
    shared = {name: _shared_spec(name) for name in names}
    return {"model": _model_spec(), **shared, **specs(PluginSettings), **specs(CommonSettings)}


def _declarations(setting: str) -> dict[str, Spec]:
    """The kinds that have this setting, each with its own declaration."""
    declared = {model: specs(kind.settings) for model, kind in kinds.trainable().items()}
    return {model: own[setting] for model, own in declared.items() if setting in own}


def _shared_spec(setting: str) -> Spec:
    """Where kinds mean different things by one name, the help gives each meaning."""
    declarations = _declarations(setting)
    first = next(iter(declarations.values()))
    models_by_help: dict[str, list[str]] = {}
    for model, spec in declarations.items():
        models_by_help.setdefault(spec.help_template, []).append(model)
    if len(models_by_help) == 1:
        return first

    def describe() -> Message:
        # Translators: {help} is one or more whole sentences.
        meanings = (
            _("For {models}: {help}", models=listed_in_full(models), help=_(template))
            for template, models in models_by_help.items()
        )
        return sentences(*meanings)

    return _SharedSpec(**vars(first), describe=describe)


def _model_spec() -> Spec:
    networks = [name for name in kinds.trainable() if kinds.is_network(name)]
    plugins = [name for name, kind in KINDS.items() if kind.is_plugin]

    def describe() -> Message:
        built_in = _(
            "An n-gram counts. These are networks, which learn: {models}.", models=listed_in_full(networks)
        )
        own = _("From your own file: {models}.", models=listed_in_full(plugins))
        return sentences(built_in, own if plugins else None)

    return _SharedSpec("model", str, NGRAM, "", choices=tuple(kinds.trainable()), describe=describe)
