"""Tells which classes of a file are models, and of which of the two shapes."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType, ModuleType
from typing import Any, Literal

from engine.plugins.sizes import Constructor, is_required, lacking

Shape = Literal["counting", "network"]

SHAPES_IN_WORDS = (
    "A counting model takes no arguments, and has train(self, units) and prob(self, word, context). "
    "A network is a torch.nn.Module made from vocab_size and other usual sizes, with "
    "forward(self, ids, hidden=None)."
)


@dataclass(frozen=True)
class Misfit:
    """A class that is no model."""

    name: str
    why: str
    #: Whether it seems meant for one. The others are only passed over.
    is_mistake: bool = True

    def __str__(self) -> str:
        return f"{self.name} {self.why}."


def defined_in(module: ModuleType) -> list[Any]:
    """The classes and functions that it defines itself."""
    return [
        value
        for name, value in vars(module).items()
        if isinstance(value, type) or inspect.isfunction(getattr(value, "__wrapped__", value))
        if value.__module__ == module.__name__ and value.__name__ == name
    ]


def shapes_in(module: ModuleType) -> dict[str, Shape | Misfit]:
    """Of each of its own classes, by name."""
    classes = [each for each in defined_in(module) if isinstance(each, type)]
    return {cls.__name__: _passed_over(cls, classes) or shape_of(cls) for cls in classes}


def shape_of(cls: Any) -> Shape | Misfit:
    name = cls.__name__
    if _is_a_module(cls):
        if fault := Constructor(cls).fault():
            return Misfit(name, fault)
        if cls.forward is sys.modules["torch"].nn.Module.forward:
            return Misfit(name, "has no forward")
        if not (_accepts(cls.forward, 2) and _accepts(cls.forward, 3)):
            return Misfit(name, "has a forward that does not take (ids, hidden=None)")
        return "network"
    has_train, has_prob = (callable(getattr(cls, method, None)) for method in ("train", "prob"))
    if has_train != has_prob:
        return Misfit(name, "has train but no prob" if has_train else "has prob but no train")
    if not has_train:
        return Misfit(name, "has neither train and prob, nor the base torch.nn.Module", is_mistake=False)
    required = [each.name for each in inspect.signature(cls).parameters.values() if is_required(each)]
    if fault := lacking(required):
        return Misfit(name, f"cannot be made with no arguments. It {fault}")
    return "counting"


def _passed_over(cls: type, classes: list[type]) -> Misfit | None:
    if cls.__name__.startswith("_"):
        why = "is private, as its name begins with _"
    elif _is_abstract(cls):
        why = "is abstract"
    elif _is_a_layer(cls, classes):
        why = "is a layer that another class makes"
    else:
        return None
    return Misfit(cls.__name__, why, is_mistake=False)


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
    if not _is_a_module(cls) or Constructor(cls).names_vocabulary:
        return False
    makers = [vars(other).get("__init__") for other in others if other is not cls]
    return any(cls.__name__ in names_in(maker.__code__) for maker in makers if inspect.isfunction(maker))


def names_in(code: CodeType) -> set[str]:
    inner = [constant for constant in code.co_consts if isinstance(constant, CodeType)]  # its comprehensions
    return set(code.co_names).union(*map(names_in, inner))


def _accepts(function: Callable[..., object], arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * arguments)
    except TypeError:
        return False
    return True
