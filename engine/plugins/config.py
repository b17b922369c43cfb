"""A constructor's config object, such as the one in `GPT(config)`: its fields, and how it is made."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from inspect import Parameter
from typing import Any

from engine.base.syntax import statements_of
from engine.plugins.source import names_in

_ARGUMENT = re.compile(r"(?i)(model_?)?(config|cfg|conf|args|opts?|options|params|hparams|hps?)")
_CLASS = re.compile(r"(?i).*(config|args|params|options|settings).*")


class Config:
    """Its fields are those that the network's code reads, and those that the file's config class has."""

    def __init__(self, cls: Any, argument: Parameter) -> None:
        self.argument = argument.name
        #: What the network itself reads. Its layers may read more.
        self.own_fields = set(_fields_read_by(cls, argument.name))
        read = dict.fromkeys(
            name for each in _with_layers(cls) for name in _fields_read_by(each, self.argument)
        )
        self._template = _template_for(cls, argument, set(read))
        self._declared: Mapping[str, Parameter] = {}
        if isinstance(self._template, type):
            self._declared = signature_of(self._template).parameters
        self.fields = {
            name: Parameter(name, Parameter.KEYWORD_ONLY, default=_default_in(self._template, name))
            for name in read
        } | {name: each for name, each in self._declared.items() if not is_starred(each)}

    @classmethod
    def of(cls, network: type, arguments: Mapping[str, Parameter]) -> "Config | None":
        """An argument is a config if its name or its annotation says so."""
        for each in arguments.values():
            annotation = str(getattr(each.annotation, "__name__", each.annotation))
            if not is_starred(each) and (_ARGUMENT.fullmatch(each.name) or _CLASS.fullmatch(annotation)):
                return cls(network, each)
        return None

    def make(self, values: Mapping[str, Any]) -> Any:
        values = {name: value for name, value in values.items() if name in self.fields}
        if not isinstance(self._template, type):
            return _Fields({**self._template, **values})
        config = self._template(**{name: values.pop(name) for name in self._declared if name in values})
        for name, value in values.items():
            setattr(config, name, value)
        return config


class _Fields(dict[str, Any]):
    """For a file with no config class. Some networks read `config["width"]`, and some `config.width`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


def is_starred(argument: Parameter) -> bool:
    return argument.kind in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def signature_of(cls: type) -> inspect.Signature:
    try:
        return inspect.signature(cls)
    except ValueError:  # it has the constructor of a built-in type, such as dict
        return inspect.Signature()


def _template_for(cls: Any, argument: Parameter, read: set[str]) -> type | dict[str, Any]:
    """The annotated class; or else the file's config class or dictionary that has most of what is read."""
    in_file = getattr(cls.__init__, "__globals__", {})
    annotated = (
        in_file.get(argument.annotation) if isinstance(argument.annotation, str) else argument.annotation
    )
    if isinstance(annotated, type) and _CLASS.fullmatch(annotated.__name__):
        return annotated

    def known(template: Any) -> int:
        declared = signature_of(template).parameters if isinstance(template, type) else ()
        return sum(name in declared or _default_in(template, name) is not Parameter.empty for name in read)

    named = [value for name, value in in_file.items() if _CLASS.fullmatch(name) or _ARGUMENT.fullmatch(name)]
    templates = [each for each in named if isinstance(each, type | dict) and known(each)]
    return max((each for each in templates if not hasattr(each, "forward")), key=known, default={})


def _default_in(template: Any, name: str) -> Any:
    """It is `...` for a field that the config class's own `__init__` sets."""
    if isinstance(template, dict):
        return template.get(name, Parameter.empty)
    is_set = inspect.isfunction(template.__init__) and name in names_in(template.__init__.__code__)
    return ... if is_set else getattr(template, name, Parameter.empty)


def _with_layers(cls: Any) -> list[type]:
    """The class, the classes of its file that it makes, and those that they make."""
    classes = [cls]
    for each in classes:
        if inspect.isfunction(maker := each.__init__):
            named = map(maker.__globals__.get, sorted(names_in(maker.__code__)))
            own = [other for other in named if isinstance(other, type) and other.__module__ == cls.__module__]
            classes += [other for other in own if other not in classes]
    return classes


def _fields_read_by(cls: type, argument: str) -> Iterator[str]:
    """Each NAME of a `config.NAME` or a `config["NAME"]` in its `__init__` and its `forward`."""
    for method in (getattr(cls, name, None) for name in ("__init__", "forward")):
        if not inspect.isfunction(method) or method.__module__ != cls.__module__:
            continue
        with suppress(OSError, SyntaxError):  # it was typed at a prompt, or is not indented as a whole
            statements = statements_of(textwrap.dedent(inspect.getsource(method)))
            nodes = [node for statement in statements for node in ast.walk(statement)]
            called = [node.func for node in nodes if isinstance(node, ast.Call)]
            for node in nodes:
                match node:
                    case ast.Attribute(owner, name, ast.Load()) | ast.Subscript(
                        owner, ast.Constant(str(name)), ast.Load()
                    ) if ast.unparse(owner).removeprefix("self.") == argument and node not in called:
                        if name.isidentifier():
                            yield name
