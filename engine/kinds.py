"""The one table of the kinds of model. The commands, the form, the list and the worker all read it.

To add a kind, write its file and give it an entry here. A network's settings are here too, apart from its
code, so that listing them needs no torch. `plugins/registry.py` adds a user's own kinds.
"""

import pkgutil
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from engine.base.assignments import assignments
from engine.base.errors import NeedsPlugin, UserError
from engine.base.limits import MAX_HEADS, MAX_LAYERS, MAX_WIDTH
from engine.base.messages import N_, Message, _
from engine.base.settings import Settings, setting
from engine.machine.memory import require_memory
from engine.models.mixture import Mixture, component_headers
from engine.models.ngram.model import Ngram
from engine.models.protocol import LanguageModel
from engine.models.stored import Stored
from engine.store.events import Event
from engine.store.files import FromNewerVersion
from engine.store.folder import CORPUS, WEIGHTS, Folder, Manifest
from engine.training import ngram
from engine.training.job import ADAMW, SGD, TEXTBOOK, TUNED, NetworkSettings, TrainingJob

#: With the name of a user's class, it is the `type` of that model's weights.
PLUGIN_PREFIX = "plugin:"

# Importing and starting torch takes this much memory, and maps its libraries besides.
_TORCH_BYTES, _TORCH_LIBRARIES = 300e6, 600e6


@dataclass(frozen=True)
class Kind:
    """What a model of the kind can show is up to the `LanguageModel` that `load` returns."""

    #: The `type` in the header that its `save` returns.
    stored_as: str
    load: Callable[[Stored], LanguageModel]
    #: None for a kind that is made by mixing or importing.
    train: Callable[[TrainingJob[Any]], Iterator[Event]] | None = None
    #: Its own settings, which become flags of `train` and fields of the form.
    settings: type[Settings] = Settings
    #: A network learns in steps. So it takes a budget and a device, and can be trained for longer.
    is_network: bool = False
    #: False for a kind that brings its own tokeniser.
    has_vocabulary: bool = True
    #: For a user's class: gives the hash of its code as it is now.
    digest: Callable[[], str] | None = None
    #: For a user's class: refuses what `--set` gives, if the class cannot be made with it.
    check_arguments: Callable[[Sequence[str]], None] | None = None

    @property
    def is_plugin(self) -> bool:
        return self.stored_as.startswith(PLUGIN_PREFIX)


def with_torch(name: str) -> Callable[..., Any]:
    """The function called "module:function", imported at its first call, since torch takes seconds."""

    def call(*arguments: Any) -> Any:
        check_room_for_torch()
        return pkgutil.resolve_name(name)(*arguments)

    return call


def check_room_for_torch() -> None:
    """Without room, torch's libraries abort the process instead of raising an error."""
    if "torch" not in sys.modules:
        no_room = _("There is not enough memory to load torch.")
        hint = _("Use an n-gram model, which needs far less.")
        require_memory(_TORCH_BYTES, no_room, hint, mapped=_TORCH_LIBRARIES)


def _width(about: str) -> Any:
    return setting(None, about, low=4, high=MAX_WIDTH)


def _layers() -> Any:
    return setting(None, N_("How many layers are stacked."), low=1, high=MAX_LAYERS)


def _window(about: str, longest: int) -> Any:
    return setting(None, about, low=1, high=longest)


def _dropout() -> Any:
    about = N_("The share of neurons switched off at each step, against overfitting.")
    return setting(None, about, low=0, high=0.95)


def _learning_rate() -> Any:
    return setting(None, N_("The learning rate: how far each step moves the weights."), low=1e-9, high=1e9)


def _clip(about: str) -> Any:
    return setting(None, about, low=0, high=1e9)


@dataclass(frozen=True)
class BuiltInSettings(NetworkSettings):
    """How a built-in network is trained, whatever its sizes."""

    recipe: str = setting(
        TUNED,
        N_("textbook is the book's plain step. tuned adds a sampled softmax, better optimisers and more."),
        choices=(TUNED, TEXTBOOK),
    )
    optimiser: str = setting(
        ADAMW,
        N_("For the textbook recipe. sgd is plain gradient descent; adamw scales each weight's step."),
        choices=(ADAMW, SGD),
        only_with=("recipe", TEXTBOOK),
    )
    clip: float | None = _clip(
        N_("Clip the gradient to this norm; 0 is off. The default is 1 for the textbook recipe, else 0.")
    )
    train_tokens: int | None = setting(
        None,
        N_("Train on only so many tokens of the text. A little text is soon memorised."),
        low=10,
        high=10**12,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.optimiser != ADAMW and self.recipe != TEXTBOOK:
            raise UserError(_("The tuned recipe has its own optimisers."), _("Give --recipe textbook too."))


@dataclass(frozen=True)
class FeedForwardSettings(BuiltInSettings):
    width: int | None = _width(N_("The size of the hidden layer: how much it can hold."))
    window: int | None = _window(N_("The context length: how many tokens it sees."), 128)
    dropout: float | None = _dropout()
    rate: float | None = _learning_rate()


@dataclass(frozen=True)
class RecurrentSettings(BuiltInSettings):
    width: int | None = _width(N_("The size of the hidden state: how much it can hold."))
    layers: int | None = _layers()
    window: int | None = _window(N_("The BPTT length: how many tokens back the gradient flows."), 1024)
    dropout: float | None = _dropout()
    rate: float | None = _learning_rate()


@dataclass(frozen=True)
class TransformerSettings(BuiltInSettings):
    width: int | None = _width(N_("The size of each token's vector: how much it can hold."))
    layers: int | None = _layers()
    heads: int | None = setting(
        None, N_("How many attention heads each of a Transformer's layers has."), low=1, high=MAX_HEADS
    )
    window: int | None = _window(N_("The context length: how many tokens each layer can attend to."), 512)
    dropout: float | None = _dropout()
    rate: float | None = _learning_rate()

    def __post_init__(self) -> None:
        super().__post_init__()
        multiple = 2 * (self.heads or 1)
        if self.width and self.width % multiple:
            cause = _(
                "width cannot be {width}: each head takes an equal share of it, in pairs of numbers.",
                width=self.width,
            )
            raise UserError(cause, _("Give a multiple of {multiple}.", multiple=multiple))


@dataclass(frozen=True)
class PluginSettings(Settings):
    """For any class of a user's."""

    set: tuple[str, ...] = setting(
        (), N_("NAME=VALUE: give your own class an argument, or a field of its config. It may be repeated.")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        assignments(self.set)


@dataclass(frozen=True)
class PlainSettings(PluginSettings, NetworkSettings):
    """For any network that the plain learner trains."""

    window: int | None = _window(N_("How many tokens it is shown at once in training."), 1024)
    rate: float | None = _learning_rate()
    clip: float | None = _clip(N_("Clip the gradient to this norm. By default it is not clipped."))


NGRAM, TRANSFORMER, MIXTURE, PRETRAINED = "ngram", "transformer", "mixture", "pretrained"

_RECURRENT = Kind(
    stored_as="recurrent",
    load=with_torch("engine.models.neural.recurrent:RecurrentModel.restore"),
    train=with_torch("engine.training.tuned.recurrent:train"),
    settings=RecurrentSettings,
    is_network=True,
)

#: Each kind, under the name that `--model` and the list of models give it.
KINDS: dict[str, Kind] = {
    NGRAM: Kind("ngram", Ngram.restore, ngram.train_ngram, ngram.NgramSettings),
    "feedforward": Kind(
        stored_as="feedforward",
        load=with_torch("engine.models.neural.feedforward:FeedForwardModel.restore"),
        train=with_torch("engine.training.tuned.feedforward:train"),
        settings=FeedForwardSettings,
        is_network=True,
    ),
    "rnn": _RECURRENT,
    "gru": _RECURRENT,
    "lstm": _RECURRENT,
    TRANSFORMER: Kind(
        stored_as="transformer",
        load=with_torch("engine.models.neural.transformer:TransformerModel.restore"),
        train=with_torch("engine.training.tuned.transformer:train"),
        settings=TransformerSettings,
        is_network=True,
    ),
    MIXTURE: Kind("mixture", lambda stored: Mixture.restore(stored, restore)),
    PRETRAINED: Kind("pretrained", with_torch("engine.models.pretrained.hub:load"), has_vocabulary=False),
}

#: As a textbook names them.
KIND_LABELS = {
    NGRAM: N_("n-gram"),
    "feedforward": N_("feed-forward"),
    "rnn": N_("Elman RNN"),
    "gru": N_("GRU"),
    "lstm": N_("LSTM"),
    TRANSFORMER: N_("Transformer"),
    MIXTURE: N_("mixture"),
    PRETRAINED: N_("pretrained"),
}

#: The classes in a user's files that are not kinds, each with a sentence that says why.
UNUSABLE: dict[str, Message] = {}


def check_usable(name: object) -> None:
    if isinstance(name, str) and name in UNUSABLE and name not in KINDS:
        raise UserError(_("The class {name} cannot be used as a model.", name=name), UNUSABLE[name])


def trainable() -> dict[str, Kind]:
    return {name: kind for name, kind in KINDS.items() if kind.train}


def is_network(name: str | None) -> bool:
    return name in KINDS and KINDS[name].is_network


def is_recurrent(name: str | None) -> bool:
    return KINDS.get(name or "") is _RECURRENT


def restore(stored: Stored) -> LanguageModel:
    """The inverse of `LanguageModel.save`."""
    return _kind_stored_as(stored.header["type"]).load(stored)


def kind_in(folder: Folder) -> Kind:
    """The kind of a folder's weights. Refuses any that only a later version, or a plug-in, can load."""
    header = folder.read_header(WEIGHTS)
    with folder.reading():
        for each in (*component_headers(header), header):
            stored_as = each["type"]
            if stored_as.startswith(PLUGIN_PREFIX):
                _check_plugged_in(folder.name, stored_as.removeprefix(PLUGIN_PREFIX))
            kind = _kind_stored_as(stored_as)
        return kind


def check_known(folder: Folder, manifest: Manifest) -> None:
    """Like `kind_in`, for a run that may have no weights yet."""
    if manifest.is_plugin:
        _check_plugged_in(folder.name, manifest.kind)
    if manifest.kind not in KINDS:
        with folder.reading():
            raise FromNewerVersion(manifest.kind)


def _check_plugged_in(model: str, kind: str) -> None:
    if kind not in KINDS or not KINDS[kind].is_plugin:
        raise NeedsPlugin(model, kind, UNUSABLE.get(kind))


def check_whole(folder: Folder, manifest: Manifest, *needed: str) -> None:
    """A quick look at the files that a model needs."""
    if kind_in(folder).has_vocabulary:
        folder.read_vocabulary()
    folder.check_present(*needed)
    if manifest.corpus:
        folder.check_present(CORPUS)


def _kind_stored_as(stored_as: str) -> Kind:
    for kind in KINDS.values():
        if kind.stored_as == stored_as:
            return kind
    raise FromNewerVersion(stored_as)
