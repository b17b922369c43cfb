"""Which of a user's classes are models, and of which of the two shapes: a counting model, or a network."""

import inspect
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from engine.base.assignments import assignments
from engine.base.errors import UserError
from engine.base.formatting import listed_in_full
from engine.base.messages import N_, Message, _, sentences
from engine.kinds import KINDS, PLUGIN_PREFIX
from engine.plugins.constructor import Constructor, NetworkConstructor
from engine.plugins.functions import SIGNATURES, functions_in
from engine.plugins.source import defined_in, digest_of, file_named, imported_parts, module_of, names_in

#: A Python file, or from a notebook the class or the function itself.
PluginSource = str | Path | Callable[..., Any]
Shape = Literal["counting", "network"]

#: The name of a network's method that makes its first state, such as `init_hidden`.
MAKES_A_STATE = re.compile(r"(?i)_?(init|begin|zero|start).*(hidden|state).*")

ABOUT_SHAPES = N_(
    "A counting model has train(self, sentences) and prob(self, word, context). "
    "A network is a torch.nn.Module made from vocab_size and other sizes, whose forward takes token ids."
)


@dataclass(frozen=True)
class Plugin:
    """A user's class that is a model."""

    name: str
    shape: Shape
    source: Path | type

    @property
    def stored_as(self) -> str:
        return PLUGIN_PREFIX + self.name

    def current_class(self) -> Any:
        """The class as its file has it now."""
        if isinstance(self.source, type):
            return self.source
        cls = getattr(module_of(self.source), self.name, None)
        shape = _shape_of(cls) if isinstance(cls, type) else None
        if shape == self.shape:
            return cls
        if isinstance(shape, Misfit):
            cause = sentences(_("{file} has changed.", file=self.source.name), shape.reason)
        else:
            cause = _("{file} no longer has the model {name}.", file=self.source.name, name=self.name)
        raise UserError(cause, _(ABOUT_SHAPES))

    def constructor(self) -> Constructor:
        return (NetworkConstructor if self.shape == "network" else Constructor)(self.current_class())

    def check_arguments(self, words: Sequence[str]) -> None:
        """`words` are what `--set` gives."""
        self.constructor().check(assignments(words))

    def digest(self) -> str:
        """The hash of its code as it is now."""
        return digest_of(self.name, self.source)


@dataclass(frozen=True)
class Misfit:
    """A user's class that is not a model."""

    name: str
    reason: Message
    #: Whether it seems meant to be one. The others are only passed over.
    is_mistake: bool = True


class ChangedSinceTraining(UserError):
    """A stored model does not fit its class as that is now."""

    def __init__(self, cause: Message) -> None:
        super().__init__(cause, _("Name the file as it then was, or train a new model."))


def plugins_in(source: PluginSource) -> tuple[list[Plugin], list[Misfit]]:
    """The models, and the other classes. There is a model, or else one of the homework's functions."""
    plugins, shapes = [], {}
    if isinstance(source, type):
        shapes, none_found = {source.__name__: _shape_of(source)}, _("That class is not a model.")
    elif callable(source):
        none_found = _("Only these functions can be checked: {names}.", names=listed_in_full([*SIGNATURES]))
    else:
        source = file_named(source)
        classes = [each for each in defined_in(module_of(source)) if isinstance(each, type)]
        shapes = {cls.__name__: _passed_over(cls, classes) or _shape_of(cls) for cls in classes}
        imported = imported_parts(source).items()
        shapes |= {name: _shape_of(cls) for name, cls in imported if isinstance(cls, type)}
        none_found = _("{file} has no model.", file=source.name)
    for name, shape in shapes.items():
        if isinstance(shape, str) and name in KINDS and not KINDS[name].is_plugin:
            taken = _("{name} is the name of one of nextword's own kinds. Rename the class.", name=name)
            shapes[name] = Misfit(name, taken)
    if isinstance(source, Path | type):
        plugins = [Plugin(name, shape, source) for name, shape in shapes.items() if isinstance(shape, str)]
    misfits = [shape for shape in shapes.values() if isinstance(shape, Misfit)]
    if not plugins and not functions_in(source):
        telling = [misfit for misfit in misfits if misfit.is_mistake] or misfits
        raise UserError(sentences(none_found, *(misfit.reason for misfit in telling)), _(ABOUT_SHAPES))
    return plugins, misfits


def _shape_of(cls: Any) -> Shape | Misfit:
    name = cls.__name__
    if _is_torch_module(cls):
        fault = _fault_as_network(cls)
        return Misfit(name, fault) if fault else "network"
    has_train, has_prob = (callable(getattr(cls, method, None)) for method in ("train", "prob"))
    if not has_train and not has_prob:
        reason = _("{name} has neither train and prob, nor the base class torch.nn.Module.", name=name)
        return Misfit(name, reason, is_mistake=False)
    if not has_prob:
        return Misfit(name, _("{name} has train but no prob.", name=name))
    if not has_train:
        return Misfit(name, _("{name} has prob but no train.", name=name))
    return "counting"


def _fault_as_network(cls: Any) -> Message | None:
    if fault := NetworkConstructor(cls).fault():
        return fault
    if cls.forward is sys.modules["torch"].nn.Module.forward:
        return _("{name} has no forward.", name=cls.__name__)
    return None


def _passed_over(cls: type, classes: list[type]) -> Misfit | None:
    name = cls.__name__
    if name.startswith("_"):
        reason = _("{name} is private, as its name begins with _.", name=name)
    elif _is_abstract(cls):
        reason = _("{name} is abstract.", name=name)
    elif any(cls in other.__bases__ for other in classes) and not _stands_alone(cls):
        reason = _("{name} is only a base of another class.", name=name)
    elif _is_a_layer(cls, classes):
        reason = _("{name} is a layer that another class makes.", name=name)
    else:
        return None
    return Misfit(name, reason, is_mistake=False)


def _stands_alone(cls: type) -> bool:
    """Whether it is a model that needs no `--set`."""
    shape = _shape_of(cls)
    return isinstance(shape, str) and not Plugin(cls.__name__, shape, cls).constructor().unfilled({})


def _is_torch_module(cls: type) -> bool:
    torch = sys.modules.get("torch")  # a file that defines a network has imported torch
    return torch is not None and issubclass(cls, torch.nn.Module)


def _is_abstract(cls: type) -> bool:
    """By `abc`, or by raising NotImplementedError and having subclasses."""
    method = getattr(cls, "prob", None) or getattr(cls, "forward", None)
    leaves_it = inspect.isfunction(method) and "NotImplementedError" in method.__code__.co_names
    return inspect.isabstract(cls) or (leaves_it and bool(cls.__subclasses__()))


def _is_a_layer(cls: type, others: list[type]) -> bool:
    """A layer may have a network's shape. But another class makes it, and not from a vocabulary's size."""
    if not _is_torch_module(cls) or NetworkConstructor(cls).names_vocabulary:
        return False
    makers = [vars(other).get("__init__") for other in others if other is not cls]
    return any(cls.__name__ in names_in(maker.__code__) for maker in makers if inspect.isfunction(maker))
