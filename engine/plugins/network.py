"""A user's `nn.Module` as a kind of network. The plain learner trains it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any, Self

import torch
from torch import Tensor, nn

from engine.base.assignments import assignments
from engine.base.formatting import listed_in_full
from engine.base.messages import N_, Message, _
from engine.base.records import checked
from engine.kinds import PlainSettings
from engine.models.neural.modules import (
    Configured,
    ModuleModel,
    longest_window,
    on_trial,
    restore,
    sees_future,
)
from engine.models.stored import Stored
from engine.plugins import guard
from engine.plugins.constructor import NetworkConstructor, Sizes
from engine.plugins.guard import blamed, place_of
from engine.plugins.layout import Adapter, Layout, Misshapen, find_layout
from engine.plugins.plugin import ChangedSinceTraining, Plugin
from engine.store.events import Event, Planned
from engine.store.folder import WEIGHTS
from engine.training.job import TrainingJob
from engine.training.plain import train_plainly


class Blueprint:
    """A user's class as it is now, with its arguments. Given the vocabulary's size, it makes one."""

    def __init__(
        self,
        plugin: Plugin,
        given: Mapping[str, Any],
        stored_header: Mapping[str, Any],
        layout: Layout | None = None,
    ) -> None:
        """`given` are the run's settings, and `stored_header` is of any weights that it must fit.

        Without a `layout`, one is found when the first network is made.
        """
        digest, self.cls = plugin.digest(), plugin.current_class()
        self._constructor = NetworkConstructor(self.cls)
        arguments = checked(stored_header.get("set", given.get("set", [])), list[str])
        assigned = assignments(arguments)
        sizes = self._constructor.sizes(given, assigned, checked(stored_header.get("sizes", {}), Sizes))
        self._values = assigned | sizes
        self.settings = self._constructor.as_settings(sizes)
        self._header = {**self.settings, "sizes": sizes, "set": arguments, "digest": digest}
        self._layout = layout
        if stored_header and stored_header.get("digest", digest) == digest:
            self._layout = checked(stored_header.get("layout", {}), Layout)

    def __call__(self, vocabulary_size: int) -> "Guarded":
        if self._layout is None:
            own = on_trial(self._make, vocabulary_size)
            self._layout = find_layout(own, partial(Guarded, own, vocabulary_size, {}))
        header = self._header | {"layout": asdict(self._layout)}
        return Guarded(self._make(vocabulary_size), vocabulary_size, header, self._layout)

    def call(self, vocabulary_size: int) -> str:
        """How the class is called, as Python writes it."""
        return self._constructor.shown(self._constructor.with_vocabulary(vocabulary_size, self._values))

    def _make(self, vocabulary_size: int) -> nn.Module:
        name, place = self.cls.__name__, place_of(self.cls.__init__)
        values = self._constructor.with_vocabulary(vocabulary_size, self._values)

        def make() -> Any:
            try:
                return self._constructor.make(values)
            except TypeError:  # it may want the tokens themselves, to take their len()
                with suppress(Exception):
                    tokens = list(range(vocabulary_size))
                    return self._constructor.make(self._constructor.with_vocabulary(tokens, self._values))
                raise

        own: nn.Module = guard.call(make, place, name, guard.in_call(self.call(vocabulary_size)))
        if not any(weight.requires_grad for weight in own.parameters()):
            raise place.error(
                _("{name} has no weights to train.", name=name),
                _("Make each layer an attribute, or put it in an nn.ModuleList."),
            )
        return own


class Guarded(Configured):
    """Calls the user's network in its own layout, and says where it fails or returns the wrong thing."""

    def __init__(self, own: nn.Module, vocabulary_size: int, header: dict[str, Any], layout: Layout) -> None:
        super().__init__()
        self.own, self.header, self.layout = own, header, layout
        self.name, self.place = type(own).__name__, place_of(type(own).forward)
        self.vocabulary_size = vocabulary_size
        self._adapter = Adapter(own, layout, vocabulary_size)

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

        def run() -> tuple[Tensor, Any] | Misshapen:
            if torch.get_num_threads() != threads:
                torch.set_num_threads(threads)
            with torch.set_grad_enabled(wants_gradients):
                try:
                    return self._adapter(ids, hidden)
                except Misshapen as fault:
                    return fault

        result = guard.call(run, self.place, self.name, self._occasion(ids, hidden))
        if isinstance(result, Misshapen):
            raise Misshapen(self.place.before(result.problem.text))
        return result

    def _occasion(self, ids: Tensor, hidden: Any) -> Message:
        name, shape, required = self.name, self._adapter.shape_given(ids), self._adapter.required
        if hidden is None and required and self.layout.extra == "state":
            return _(
                "This was in {name}.forward, given ids of shape {shape}, and None for {arguments}.",
                name=name,
                shape=shape,
                arguments=listed_in_full(required),
            )
        if hidden is None:
            template = N_("This was in {name}.forward, given ids of shape {shape} and no hidden state.")
        else:
            template = N_("This was in {name}.forward, given ids of shape {shape} and its last hidden state.")
        return _(template, name=name, shape=shape)


def train(plugin: Plugin, job: TrainingJob[PlainSettings]) -> Iterator[Event]:
    plugin.check_arguments(job.settings.set)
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
