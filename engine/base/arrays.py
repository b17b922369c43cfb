"""The kinds of NumPy array that pass between the parts of the engine, and a few things to do."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]
Tensors = dict[str, NDArray[Any]]


def log(values: Floats) -> Floats:
    """The natural log, with no warning that the log of 0 is minus infinity."""
    with np.errstate(divide="ignore"):
        logs: Floats = np.log(values)
    return logs


def within(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors whose names begin with `prefix`, without it."""
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    """The inverse of `within`."""
    return {prefix + name: tensor for name, tensor in tensors.items()}


def exp_or_infinity(value: float) -> float:
    try:
        return math.exp(value)
    except OverflowError:
        return math.inf


def leading_bits_of_hash(numbers: NDArray[Any], bits: int) -> Ids:
    """Fibonacci hashing: a slot from 0 to 2^bits for each integer."""
    hashes = numbers.astype(np.uint64)
    hashes *= np.uint64(0x9E3779B97F4A7C15)  # 2⁶⁴ over the golden ratio
    hashes >>= np.uint64(64 - bits)  # the leading bits are the best mixed
    return hashes.view(np.int64)
