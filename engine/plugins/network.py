"""A user's `nn.Module` as a kind of network. The plain learner trains it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from torch import Tensor, nn

from engine.models.neural import any_module
from engine.models.neural.any_module import TRIAL_LENGTH, differ, predict, trial_ids
from engine.models.neural.module_model import ModuleModel
from engine.models.stored import Stored
from engine.plugins.blame import blamed, blaming, place_of
from engine.plugins.plugin import Plugin
from engine.store.events import Event
from engine.training.job import TrainingJob
from engine.training.plain_learner import train_plainly
from engine.training.plain_settings import PlainSettings


class Guarded(nn.Module):
    """Makes the user's network and calls it, and says where it fails or returns the wrong thing."""

    def __init__(self, cls: Any, vocabulary_size: int) -> None:
        super().__init__()
        self.name, self._size = cls.__name__, vocabulary_size
        self.place = place_of(cls.forward)
        with blaming(place_of(cls.__init__), f"in {self.name}({vocabulary_size})"):
            self.own = cls(vocabulary_size)
        if not any(weight.requires_grad for weight in self.own.parameters()):
            raise place_of(cls.__init__).error(
                f"{self.name} has no weights to train.",
                "Make each layer an attribute, or put it in an nn.ModuleList.",
            )

    def forward(self, ids: Tensor, hidden: Any = None) -> tuple[Tensor, Any]:
        state = "no state" if hidden is None else "its last state"
        with blaming(
            self.place, f"in {self.name}.forward, given ids of shape {tuple(ids.shape)} and {state}"
        ):
            result = self.own(ids) if hidden is None else self.own(ids, hidden)
        if not (isinstance(result, tuple | list) and len(result) == 2 and isinstance(result[0], Tensor)):
            raise self.place.error(
                f"{self.name}.forward does not return a pair.",
                "Return the logits and the state, which may be None.",
            )
        logits, new_hidden = result
        wanted = (*ids.shape, self._size)
        if logits.shape != wanted or not logits.is_floating_point():
            raise self.place.error(
                f"{self.name}.forward returned logits of shape {tuple(logits.shape)}.",
                f"They must be floats of shape (batch, time, V), which here is {wanted}.",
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
    cls, size = plugin.current_class(), len(job.corpus.vocabulary.tokens)
    network = any_module.on_trial(partial(Guarded, cls), size)
    if sees_future(network, size, job.settings.window or any_module.longest_window(network, size)):
        raise network.place.error(
            f"{plugin.name} sees the token that it is to predict, so any perplexity would be false.",
            "`nextword check` says what to look at.",
        )
    try:
        yield from train_plainly(job, plugin.stored_as, partial(Guarded, cls))
    except RuntimeError as error:  # as from backpropagation, where no line of theirs is running
        raise blamed(error, network.place, f"as {plugin.name} was trained") from error


def load(plugin: Plugin, stored: Stored) -> ModuleModel:
    if "window" not in stored.header:
        raise plugin.not_what_trained(stored.folder.name, "is a network, and was a counting model")
    try:
        return any_module.restore(stored, partial(Guarded, plugin.current_class()))
    except ValueError:
        raise plugin.not_what_trained(stored.folder.name, "has other layers or sizes than") from None
