"""Joins the states of a module of which nothing is known into one batch, and parts them again.

A state is a tensor, or tuples and lists of those. Its *axes* have the same shape, with the number of the
batch's axis in the place of each tensor. An LSTM's (h, c) has the axes (1, 1).
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor


def batch_axes(of_one: Any, of_several: Any, several: int) -> Any:
    """From the states after one text and after several. Raises ValueError unless they differ in just that."""
    if isinstance(of_one, Tensor) and isinstance(of_several, Tensor):
        sizes = list(zip(of_one.shape, of_several.shape, strict=True))
        if [pair for pair in sizes if pair[0] != pair[1]] == [(1, several)]:
            return sizes.index((1, several))
    elif type(of_one) in (tuple, list) and type(of_several) is type(of_one):
        return type(of_one)(batch_axes(*parts, several) for parts in zip(of_one, of_several, strict=True))
    raise ValueError("the state has no axis for the batch")


def joined(states: Sequence[Any], axes: Any) -> Any:
    if isinstance(axes, int):
        return torch.cat(list(states), dim=axes)
    return type(axes)(joined(parts, own) for *parts, own in zip(*states, axes, strict=True))


def parted(state: Any, axes: Any) -> list[Any]:
    if isinstance(axes, int):
        return [part.clone() for part in torch.split(state, 1, dim=axes)]
    return [type(axes)(parts) for parts in zip(*map(parted, state, axes), strict=True)]
