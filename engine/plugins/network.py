"""A user's `nn.Module` as a kind of network. The plain learner trains it."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

from engine.base.messages import N_, _
from engine.base.records import checked
from engine.kinds import PlainSettings
from engine.models.neural.modules import (
    TRIAL_LENGTH,
    Configured,
    ModuleModel,
    differ,
    longest_window,
    on_trial,
    predict,
    restore,
    trial_ids,
)
from engine.models.stored import Stored
from engine.plugins import guard
from engine.plugins.guard import blamed, place_of
from engine.plugins.plugin import ChangedSinceTraining, Plugin
from engine.plugins.sizes import Constructor, Sizes
from engine.store.events import Event, Planned
from engine.store.folder import WEIGHTS
from engine.training.job import TrainingJob
from engine.training.plain import train_plainly


class Blueprint:
    """A user's class as it is now, with its sizes. Called with the vocabulary's size, it makes a network."""

    def __init__(self, plugin: Plugin, given: Mapping[str, Any], stored_header: Mapping[str, Any]) -> None:
        """`given` are the run's settings, and `stored_header` is of any weights that it must fit."""
        digest, self.cls = plugin.digest(), plugin.current_class()
        self.constructor = Constructor(self.cls)
        self.sizes = self.constructor.sizes(given, checked(stored_header.get("sizes", {}), Sizes))
        self.settings = self.constructor.as_settings(self.sizes)
        self.header = {**self.settings, "sizes": self.sizes, "digest": digest}

    def __call__(self, vocabulary_size: int) -> "Guarded":
        return Guarded(self, vocabulary_size)


class Guarded(Configured):
    """Makes the user's network and calls it, and says where it fails or returns the wrong thing."""

    def __init__(self, blueprint: Blueprint, vocabulary_size: int) -> None:
        super().__init__()
        cls, constructor, self.header = blueprint.cls, blueprint.constructor, blueprint.header
        self.name, self._size = cls.__name__, vocabulary_size
        self.place = place_of(cls.forward)
        values = constructor.values(vocabulary_size, blueprint.sizes)
        occasion = guard.in_call(f"{self.name}({constructor.shown(values)})")
        make = partial(constructor.make, values)
        self.own: nn.Module = guard.call(make, place_of(cls.__init__), self.name, occasion)
        if not any(weight.requires_grad for weight in self.own.parameters()):
            raise place_of(cls.__init__).error(
                _("{name} has no weights to train.", name=self.name),
                _("Make each layer an attribute, or put it in an nn.ModuleList."),
            )

    def train(self, mode: bool = True) -> Self:
        """torch switches dropout by this method, which the user's class may have replaced."""
        own_train = type(self.own).train
        if own_train is nn.Module.train:
            return super().train(mode)
        occasion = _(
            "This was in {name}.train({mode}), which torch calls to switch dropout on and off.",
            name=self.name,
            mode=str(mode),
        )
        return guard.call(partial(super().train, mode), place_of(own_train), self.name, occasion)

    def forward(self, ids: Tensor, hidden: Any = None) -> tuple[Tensor, Any]:
        # torch keeps these two for each thread, and the user's code runs on another.
        wants_gradients, threads = torch.is_grad_enabled(), torch.get_num_threads()

        def run() -> Any:
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)
            with torch.set_grad_enabled(wants_gradients):
                return self.own(ids) if hidden is None else self.own(ids, hidden)

        if hidden is None:
            template = N_("This was in {name}.forward, given ids of shape {shape} and no hidden state.")
        else:
            template = N_("This was in {name}.forward, given ids of shape {shape} and its last hidden state.")
        occasion = _(template, name=self.name, shape=tuple(ids.shape))
        result = guard.call(run, self.place, self.name, occasion)
        if not (isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[0], Tensor)):
            raise self.place.error(
                _("{name}.forward does not return a pair.", name=self.name),
                _("Return the logits and the hidden state, which may be None."),
            )
        logits, new_hidden = result
        wanted = (*ids.shape, self._size)
        if logits.shape != wanted or not logits.is_floating_point():
            raise self.place.error(
                _(
                    "{name}.forward returned logits of shape {shape}.",
                    name=self.name,
                    shape=tuple(logits.shape),
                ),
                _("They must be floats of shape (batch, time, V), which here is {shape}.", shape=wanted),
            )
        return logits, new_hidden


def sees_future(network: Guarded, vocabulary_size: int, length: int) -> bool:
    """Whether changing a later token changes the prediction at an earlier one."""
    ids = trial_ids(vocabulary_size, 2, length)
    logits, _ = predict(network, ids)
    early = range(min(length, TRIAL_LENGTH))
    middle, last = length // 2, length - 1
    for time in {*early, middle, last}:
        if time == 0:
            continue  # nothing comes before it
        changed = ids.clone()
        changed[:, time] = (ids[:, time] + 1) % vocabulary_size
        changed_logits, _ = predict(network, changed)
        if differ(logits[:, :time], changed_logits[:, :time]):
            return True
    return False


def train(plugin: Plugin, job: TrainingJob[PlainSettings]) -> Iterator[Event]:
    stored_header = job.base.header if job.base else {}
    if job.folder.has(WEIGHTS):
        stored_header = job.folder.read_header(WEIGHTS)
    blueprint = Blueprint(plugin, asdict(job.settings), stored_header)
    size = len(job.corpus.vocabulary.tokens)
    network = on_trial(blueprint, size)
    if sees_future(network, size, job.settings.window or longest_window(network, size)):
        raise network.place.error(
            _(
                "{name} sees the token that it is to predict, so any perplexity would be false.",
                name=plugin.name,
            ),
            _("`nextword check` says what to look at."),
        )
    own_sizes = {name: value for name, value in blueprint.settings.items() if value is not None}
    try:
        for event in train_plainly(job, plugin.stored_as, blueprint):
            yield Planned(own_sizes | event.sizes) if isinstance(event, Planned) else event
    except RuntimeError as error:  # as from backpropagation, where no line of theirs is running
        raise blamed(error, network.place, guard.in_training(plugin.name)) from error


def load(plugin: Plugin, stored: Stored) -> ModuleModel:
    name, model = plugin.name, stored.folder.name
    if "window" not in stored.header:
        cause = _(
            "{name} is a network, and was a counting model when {model} was trained.", name=name, model=model
        )
        raise ChangedSinceTraining(cause)
    blueprint = Blueprint(plugin, {}, stored.header)
    try:
        return restore(stored, blueprint)
    except ValueError:
        cause = _("{name} has other layers or sizes than when {model} was trained.", name=name, model=model)
        raise ChangedSinceTraining(cause) from None
