"""Between torch and the rest of the engine: NumPy's arrays, a network's weights, and random numbers."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

from engine.base.arrays import Ids, Tensors

CPU = torch.device("cpu")


def id_tensor(ids: Sequence[int] | Ids, device: torch.device) -> Tensor:
    return torch.from_numpy(np.array(ids, np.int64)).to(device)


def to_arrays(tensors: Mapping[str, Tensor]) -> Tensors:
    return {name: tensor.detach().cpu().contiguous().numpy() for name, tensor in tensors.items()}


def load_weights(network: nn.Module, arrays: Tensors) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ValueError("the weights are of another network") from error


def count_weights(network: nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def shapes_of(network: nn.Module) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}


@contextmanager
def seeded(seed: int, device: torch.device = CPU) -> Iterator[None]:
    """Seeds torch for a moment, and leaves a notebook's own random numbers as they were.

    A GPU has random numbers of its own, from which dropout draws there.
    """
    gpus = [] if device == CPU else [device]
    with torch.random.fork_rng(gpus, device_type=device.type):
        torch.default_generator.manual_seed(seed)
        if gpus:
            torch.get_device_module(device).manual_seed(seed)
        yield
