"""Finds the form in which a counting class wants its context, by asking it about its own training text.

Given a context in the wrong form, a class finds no counts, and answers alike whatever came before.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import msgspec
import numpy as np

from engine.base.arrays import Floats
from engine.base.messages import Message, _, ngettext
from engine.book.tokens import START

#: The sequence's tokens so far, after the start marker.
Context = tuple[str, ...]
#: A word, and its context in some form.
Question = tuple[str, Any]

_LONGEST_TRIED = 5  # tokens, for a 6-gram
_LEAST_DEPENDENT = 0.75  # the share of the answers that must depend on the context
_CLEAR_GAIN = 0.02  # nats a token
_LEAST_PROBABILITY = 1e-12


class Form(msgspec.Struct, frozen=True):
    """One way to pass a context to `prob`."""

    container: Literal["tuple", "list", "string"]
    #: How many of the last tokens it holds. None is all of them.
    length: int | None = None
    #: Whether a context that is shorter than that has more start markers put before it.
    is_padded: bool = False

    def of(self, context: Context) -> Any:
        if self.container == "string":
            return context[-1]
        if self.length:
            padding = (START,) * self.length if self.is_padded else ()
            context = (*padding, *context[-self.length :])[-self.length :]
        return list(context) if self.container == "list" else context

    @property
    def description(self) -> Message:
        if self.container == "string":
            return _("Its context is the previous token, as a string.")
        if self.length is None:
            # Translators: the container is the name of a Python type, "tuple" or "list".
            return _("Its context is a Python {container} of the tokens so far.", container=self.container)
        return ngettext(
            "Its context is a Python {container} of the last token.",
            "Its context is a Python {container} of the last {count} tokens.",
            self.length,
            container=self.container,
        )


WHOLE_TUPLE = Form("tuple")


def _forms_of(container: Literal["tuple", "list"]) -> list[Form]:
    lengths = range(1, _LONGEST_TRIED + 1)
    unpadded = [Form(container, length) for length in lengths]
    padded = [Form(container, length, is_padded=True) for length in lengths[1:]]
    return [Form(container), *unpadded, *padded]


#: A class is shown no later group than it needs, since a loop that shortens a tuple may not end on a string.
_GROUPS = (_forms_of("tuple"), [Form("string")], _forms_of("list"))


def find_form(
    ask: Callable[[list[Question]], Floats], examples: Sequence[tuple[str, Context]], vocabulary_size: int
) -> Form:
    """`ask` gives the class's answers, with NaN where it raises. `examples` are of its training text."""
    mismatched = _with_other_contexts(examples)
    must_beat = -math.inf
    for forms in _GROUPS:
        questions = [(word, form.of(context)) for form in forms for word, context in [*examples, *mismatched]]
        # All is asked twice, since a defaultdict may grow, and so change the answers, the first time.
        _, answers = ask(questions * 2).reshape(2, len(forms), 2, len(examples))
        chosen, best = None, must_beat
        for form, (probs, mismatched_probs) in zip(forms, answers, strict=True):
            mean_log_prob = float(np.log(probs.clip(min=_LEAST_PROBABILITY)).mean())
            if form == WHOLE_TUPLE and math.isnan(mean_log_prob):
                # That is the class's own fault, unless another form does better than a uniform guess.
                best = must_beat = -math.log(vocabulary_size)
            uses_context = np.mean(probs != mismatched_probs) >= _LEAST_DEPENDENT
            if uses_context and mean_log_prob > best:
                chosen, best = form, mean_log_prob + _CLEAR_GAIN
        if chosen:
            return chosen
    return WHOLE_TUPLE


def _with_other_contexts(examples: Sequence[tuple[str, Context]]) -> list[tuple[str, Context]]:
    """Each word, after the next of the contexts that ends in another token than its own does."""
    contexts = [context for _, context in examples]
    mismatched = []
    for index, (word, own) in enumerate(examples):
        others = (other for other in contexts[index:] + contexts[:index] if other[-1] != own[-1])
        mismatched.append((word, next(others, own)))
    return mismatched
