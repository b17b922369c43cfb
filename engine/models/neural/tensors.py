"""Between NumPy's arrays, which the engine passes around and stores, and torch's tensors."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from engine.base.arrays import Ids, Tensors


def id_tensor(ids: Sequence[int] | Ids, device: torch.device) -> Tensor:
    return torch.from_numpy(np.array(ids, np.int64)).to(device)


def to_arrays(tensors: Mapping[str, Tensor]) -> Tensors:
    return {name: tensor.detach().cpu().numpy() for name, tensor in tensors.items()}


def load_weights(network: nn.Module, arrays: Tensors) -> None:
    try:
        network.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
    except RuntimeError as error:
        raise ValueError("the weights are of another network") from error


def count_weights(network: nn.Module) -> int:
    return sum(weight.numel() for weight in network.parameters())


def shapes_of(network: nn.Module) -> dict[str, tuple[int, ...]]:
    return {name: tuple(tensor.shape) for name, tensor in network.state_dict().items()}
