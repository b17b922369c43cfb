"""The three functions that a student writes: finding them in a file, and calling them under the guard."""

import inspect
import reprlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from engine.base.errors import UserError
from engine.base.messages import Message, _
from engine.plugins import guard
from engine.plugins.guard import Place, place_of
from engine.plugins.source import file_named, imported_parts, module_of

SAMPLER, PERPLEXITY, BEAM_SEARCH = "sample_with_temperature", "perplexity", "beam_search"
#: The arguments of each.
SIGNATURES = {
    SAMPLER: ("logits", "temperature", "top_p"),
    PERPLEXITY: ("model", "data", "tokenizer"),
    BEAM_SEARCH: ("next_log_probs", "start", "end", "width", "max_tokens"),
}


@dataclass(frozen=True)
class Function:
    name: str
    own: Callable[..., Any]

    @property
    def place(self) -> Place:
        return place_of(self.own)

    @property
    def misfit(self) -> Message | None:
        """A sentence, if it cannot take the lesson's arguments."""
        try:
            self._passing(inspect.signature(self.own).bind)(*SIGNATURES[self.name])
        except TypeError:
            arguments = ", ".join(SIGNATURES[self.name])
            return _("{name} does not take ({arguments}).", name=self.name, arguments=arguments)
        return None

    def call_each(self, arguments: Sequence[tuple[Any, ...]], shown: str) -> list[Any]:
        """`shown` is how the arguments are written in a message."""
        if self.misfit:
            raise self.place.error(self.misfit)
        call, occasion = self._passing(self.own), guard.in_call(f"{self.name}({shown})")
        return guard.Calls(call, arguments, self.place, self.name, lambda *given: occasion).results()

    def _passing(self, receiver: Callable[..., Any]) -> Callable[..., Any]:
        """Arguments go by name where it has the lesson's, as it may have put a top_k of its own between."""
        names = SIGNATURES[self.name][1:]
        if not set(names) <= inspect.signature(self.own).parameters.keys():
            return receiver
        return lambda first, *others: receiver(first, **dict(zip(names, others, strict=True)))

    def returned_wrongly(self, answer: object, wanted: Message) -> UserError:
        shown = " ".join(reprlib.repr(answer).split())
        return self.place.error(_("{name} returned {answer}.", name=self.name, answer=shown), wanted)


def functions_in(source: str | Path | Callable[..., Any]) -> dict[str, Function]:
    """Those of a file, by name. One that it imports from a library is not the student's."""
    if callable(source):
        found: dict[str, Any] = {source.__name__: source} if inspect.isfunction(source) else {}
    else:
        path = file_named(source)
        in_file = vars(module_of(path))
        named = {name: in_file[name] for name in SIGNATURES if callable(in_file.get(name))}
        found = {name: own for name, own in named.items() if Path(place_of(own).file) == path}
        found |= imported_parts(path)
    return {name: Function(name, found[name]) for name in SIGNATURES if name in found}


def as_token(answer: Any) -> int | None:
    """An int, or a tensor or an array that holds one."""
    if hasattr(answer, "tolist"):
        answer = answer.tolist()
        while isinstance(answer, list) and len(answer) == 1:
            [answer] = answer
    return answer if type(answer) is int else None
