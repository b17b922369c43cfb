"""Tries an `nn.Module` of which nothing is known, to choose how it can be used as a language model."""

from collections.abc import Callable
from typing import Any, TypeVar

import torch
from torch import Tensor, nn

from engine.base.errors import Abandoned, UserError
from engine.corpus.vocabulary import Vocabulary
from engine.models.neural.module_model import MakeNetwork, ModuleModel
from engine.models.neural.seeding import seeded
from engine.models.neural.stateful import CarryingModel
from engine.models.neural.tensors import load_weights
from engine.models.neural.windowed import WindowedModel
from engine.models.stored import Stored

N = TypeVar("N", bound=nn.Module)

USUAL_WINDOW, TRIAL_LENGTH = 32, 8
_NOISE = 0.05
#: Logits that differ by less than this share of their spread differ only by rounding.
ROUNDING = 1e-4


def as_model(
    stored_as: str, codec: Vocabulary, network: nn.Module, window: int, carries: bool
) -> ModuleModel:
    way = CarryingModel if carries else WindowedModel
    return way(stored_as, codec, network, window)


def restore(stored: Stored, make_network: MakeNetwork, device: torch.device | str = "cpu") -> ModuleModel:
    vocabulary, window = stored.vocabulary, stored.header["window"]
    network = on_trial(make_network, len(vocabulary.tokens))
    carries = has_sound_state(network, len(vocabulary.tokens), window)
    load_weights(network, stored.tensors)
    return as_model(stored.header["type"], vocabulary, network.to(device), window, carries)


def on_trial(make_network: Callable[[int], N], vocabulary_size: int) -> N:
    """A new network with noise in all its weights, since a layer that starts at 0 would hide any fault."""
    with seeded(0):
        network = make_network(vocabulary_size)
        for weight in network.parameters():
            if weight.requires_grad:
                weight.detach().add_(torch.randn_like(weight), alpha=_NOISE)
    return network


def longest_window(network: nn.Module, vocabulary_size: int) -> int:
    """The usual one, or as many tokens as it takes if that is fewer, as with a short table of positions."""
    for length in range(USUAL_WINDOW, 1, -1):
        try:
            predict(network, trial_ids(vocabulary_size, 1, length))
        except Abandoned:
            raise
        except UserError:
            continue
        return length
    return USUAL_WINDOW  # the length is not what is wrong


def trial_ids(vocabulary_size: int, batch_size: int, length: int) -> Tensor:
    return torch.randint(vocabulary_size, (batch_size, length), generator=torch.Generator().manual_seed(0))


@torch.no_grad()
def predict(network: nn.Module, ids: Tensor, hidden: Any = None) -> tuple[Tensor, Any]:
    """With the same random numbers each time, so that only the inputs can make a difference."""
    with seeded(0):
        logits, new_hidden = network.eval()(ids, hidden)
    return logits, new_hidden


def differ(logits: Tensor, others: Tensor) -> bool:
    spread = float(logits.max() - logits.min())
    return bool((logits - others).abs().max() > ROUNDING * spread)


def carries_state(network: nn.Module, ids: Tensor) -> bool:
    """Whether to read a text token by token, with the state handed on, is the same as to read it whole."""
    whole, _ = predict(network, ids)
    stepped, hidden = [], None
    for time in range(ids.shape[1]):
        logits, hidden = predict(network, ids[:, time : time + 1], hidden)
        stepped.append(logits)
    return not differ(whole, torch.cat(stepped, dim=1))


def has_sound_state(network: nn.Module, vocabulary_size: int, window: int) -> bool:
    """Whether it can read on for ever by its state. One that grows, as a Transformer's cache does, cannot."""
    ids = trial_ids(vocabulary_size, 1, min(TRIAL_LENGTH, window))
    _, after_one = predict(network, ids[:, :1])
    _, after_all = predict(network, ids)
    if after_all is None or _layout(after_one) != _layout(after_all):
        return False
    try:
        return carries_state(network, ids)
    except Abandoned:
        raise
    except UserError:  # it cannot take its own state back
        return False


def _layout(hidden: Any) -> Any:
    if isinstance(hidden, Tensor):
        return hidden.shape
    if isinstance(hidden, dict):
        return _layout(list(hidden.values()))
    if isinstance(hidden, list | tuple):
        return [_layout(part) for part in hidden]
    return hidden  # such as a count of the tokens so far, which grows
