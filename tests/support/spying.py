"""Watches a method's calls, and lets them through."""

from typing import Any, NamedTuple


class Call(NamedTuple):
    arguments: tuple
    result: Any


def spy(monkeypatch, owner, name):
    """The list to which each call adds itself. The first argument, such as `self`, is left out."""
    calls = []
    method = getattr(owner, name)

    def recorded(self, *arguments):
        result = method(self, *arguments)
        calls.append(Call(arguments, result))
        return result

    monkeypatch.setattr(owner, name, recorded)
    return calls
