"""Explains a prediction from outside the model, by leaving out each earlier token in turn."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache

from engine.base.arrays import Floats
from engine.base.messages import _
from engine.base.visible import label
from engine.models.explanation import Explanation, ExplanationRow, TokenEffects
from engine.models.protocol import LanguageModel, State

_REACH = 20  # tokens back


def leave_one_out(
    model: LanguageModel, context: Sequence[int], token: int, skip: Callable[[State], State] | None = None
) -> list[Explanation]:
    """`skip` is for a model that must be told when a token passes it by."""
    recent = context[-_REACH:]
    if not recent:
        return []

    *log_probs_without, log_prob = _predictions(model, tuple(context), skip)[:, token].tolist()

    rows = []
    for back in range(1, len(recent) + 1):
        without = log_probs_without[-back]
        bits_gained = (log_prob - without) / math.log(2)
        name = label(model.codec.tokens[recent[-back]])
        # Translators: how many tokens before the predicted one this token stands.
        rows.append(ExplanationRow(name, _("{distance} back", distance=back), math.exp(without), bits_gained))
    about = _(
        "Each earlier token is left out in turn. One that helps by 1 bit makes the prediction "
        "twice as likely as it would be without it."
    )
    headings = _("token"), _("place"), _("without it"), _("helps by")
    return [TokenEffects(_("What each earlier token does"), about, headings, tuple(rows), total=None)]


@lru_cache(maxsize=1)  # one candidate after another is explained in the same context
def _predictions(
    model: LanguageModel, context: tuple[int, ...], skip: Callable[[State], State] | None
) -> Floats:
    """Row i has read the recent tokens without the ith. One more, the last, has read them all."""
    recent = context[-_REACH:]
    states = [model.read(context[:-_REACH])] * (len(recent) + 1)
    for index, earlier in enumerate(recent):
        skipping = states[index]
        states = model.advance(states, [earlier] * len(states))
        states[index] = skip(skipping) if skip else skipping
    return model.log_probs(states)
