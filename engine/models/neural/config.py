"""How a network's config is stored: in the header of its weights, and in the plan of its run."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from engine.base.records import checked
from engine.book.network import Config

C = TypeVar("C", bound=Config)

#: The fields whose stored key is not their name.
_KEYS = {"embedding_size": "embedding", "context_length": "window"}
#: The vocabulary has a file of its own, and dropout plays no part once a network is trained.
_NOT_STORED = ("vocabulary_size", "dropout")


def to_header(config: Config) -> dict[str, Any]:
    return {key: getattr(config, name) for name, key in _keys(type(config)).items()}


def from_header(
    config_class: type[C], header: Mapping[str, Any], vocabulary_size: int, dropout: float = 0.0
) -> C:
    """The inverse of `to_header`. Any other keys are ignored."""
    sizes = {name: header[key] for name, key in _keys(config_class).items()}
    return checked(sizes | {"vocabulary_size": vocabulary_size, "dropout": dropout}, config_class)


def _keys(config_class: type[Config]) -> dict[str, str]:
    names = [field.name for field in fields(config_class) if field.name not in _NOT_STORED]
    return {name: _KEYS.get(name, name) for name in names}
