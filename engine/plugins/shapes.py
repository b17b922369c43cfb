"""Tells which classes of a file are models, and of which of the two shapes."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any, Literal

Shape = Literal["counting", "network"]

SHAPES_IN_WORDS = (
    "A counting model takes no arguments, and has train(self, units) and prob(self, word, context). "
    "A network is a torch.nn.Module made from the vocabulary's size, with forward(self, ids, hidden=None)."
)


@dataclass(frozen=True)
class Misfit:
    """A class that seems meant for a model, and is not one."""

    name: str
    why: str

    def __str__(self) -> str:
        return f"{self.name} {self.why}."


def classes_in(module: ModuleType) -> list[type]:
    """Those that it defines itself, other than its private and abstract ones, and its networks' layers."""
    own = [
        value
        for name, value in vars(module).items()
        if isinstance(value, type) and value.__module__ == module.__name__ and value.__name__ == name
    ]
    return [
        each
        for each in own
        if not (each.__name__.startswith("_") or _is_abstract(each) or _is_a_layer(each, own))
    ]


def shape_of(cls: Any) -> Shape | Misfit | None:
    """None for a class that is nothing like a model."""
    name = cls.__name__
    if _is_a_module(cls):
        if not _accepts(cls, 1):
            return Misfit(name, "cannot be made from the vocabulary's size alone")
        if cls.forward is sys.modules["torch"].nn.Module.forward:
            return Misfit(name, "has no forward")
        if not (_accepts(cls.forward, 2) and _accepts(cls.forward, 3)):
            return Misfit(name, "has a forward that does not take (ids, hidden=None)")
        return "network"
    has_train, has_prob = (callable(getattr(cls, method, None)) for method in ("train", "prob"))
    if has_train != has_prob:
        return Misfit(name, "has train but no prob" if has_train else "has prob but no train")
    if not has_train:
        return None
    if not _accepts(cls, 0):
        return Misfit(name, "cannot be made with no arguments")
    return "counting"


def _is_a_module(cls: type) -> bool:
    torch = sys.modules.get("torch")  # a file that has one has imported it
    return torch is not None and issubclass(cls, torch.nn.Module)


def _is_abstract(cls: type) -> bool:
    """By `abc`, or by leaving its work to its subclasses in the older way."""
    method = getattr(cls, "prob", None) or getattr(cls, "forward", None)
    leaves_it = inspect.isfunction(method) and "NotImplementedError" in method.__code__.co_names
    return inspect.isabstract(cls) or (leaves_it and bool(cls.__subclasses__()))


def _is_a_layer(cls: type, others: list[type]) -> bool:
    """A layer may have a network's shape. But another class makes it, and not from a vocabulary's size."""
    if not _is_a_module(cls) or any("vocab" in name.lower() for name in inspect.signature(cls).parameters):
        return False
    makers = [vars(other).get("__init__") for other in others if other is not cls]
    return any(cls.__name__ in _names_in(maker.__code__) for maker in makers if inspect.isfunction(maker))


def _names_in(code: CodeType) -> set[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]  # its comprehensions
    return set(code.co_names).union(*map(_names_in, inner))


def _accepts(function: Callable[..., object], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except TypeError:
        return False
    return True
