"""The usual mistakes in `sample_with_temperature`.

It draws many times from five tokens. If the counts are not the book's, they are held against what each usual
mistake would draw, and the one that fits best is named.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from engine.base.arrays import Floats, Ids, Mask
from engine.base.formatting import listed_in_full
from engine.base.messages import N_, Message, _
from engine.book.sampling import softmax, top_k
from engine.plugins.draws import agree, all_seeded, arguments_shown, draw, expected, surprise
from engine.plugins.findings import Check, Setting, Verdict, failed, look_at, passed
from engine.plugins.functions import Function
from engine.plugins.guard import PluginError

#: Their probabilities are 6%, 46%, 2%, 28% and 17%. No id is its token's place in the sorted order.
_LOGITS = np.array([1.0, 3.0, 0.0, 2.5, 2.0])
_DRAWS, _GREEDY_DRAWS = 2000, 100
_NEARLY_ALL = 0.999  # a top-p that keeps all five at each temperature that is tried
_MORE_THAN_ALL = 1.001  # which no token crosses
_ALWAYS_THE_SAME = N_(
    "It always gives the same token. Draw one at random, and set no seed inside the function."
)


def _nucleus_size(temperature: float, top_p: float) -> int:
    return int(np.count_nonzero(expected(_LOGITS, temperature, top_p)))


def _best(count: int, temperature: float) -> Floats:
    return expected(top_k(_LOGITS, max(count, 1)), temperature, 1)


def _only(probs: Floats, is_kept: Mask) -> Floats:
    return probs * is_kept / (probs @ is_kept) if is_kept.any() else probs


#: What each mistake draws from, at a temperature t and a top-p of p. Of equal fits, the first is named.
_MISTAKES: dict[str, Callable[[float, float], Floats]] = {
    N_("It returns a place in the sorted order, and not a token's id. Look it up in the sorted indices."): (
        lambda t, p: np.sort(expected(_LOGITS, t, p))[::-1]
    ),
    N_("The temperature is multiplied. Divide the logits by it, so that a low one sharpens."): (
        lambda t, p: expected(_LOGITS * t, 1, p)
    ),
    N_("The temperature has no effect. Divide the logits by it before the softmax, and not after."): (
        lambda t, p: expected(_LOGITS, 1, p)
    ),
    N_("The probabilities are divided by the temperature. Divide the logits, before the softmax."): (
        lambda t, p: expected(_LOGITS, 1, p * t) if t else expected(_LOGITS, 0, p)
    ),
    N_("top_p has no effect: tokens outside the nucleus are drawn too."): lambda t, p: expected(
        _LOGITS, t, 1
    ),
    N_("The nucleus drops the token that crosses p. Keep a token if those before it sum to less than p."): (
        lambda t, p: _best(_nucleus_size(t, p) - 1, t)
    ),
    N_("The nucleus is chosen before the temperature is applied. Divide by the temperature first."): (
        lambda t, p: _best(_nucleus_size(1, p), t)
    ),
    N_("The nucleus has one token too many. It ends with the first token at which the sum reaches p."): (
        lambda t, p: _best(_nucleus_size(t, p) + 1, t)
    ),
    N_("The probabilities are added up in the order of the ids. Sort them first, the largest first."): (
        lambda t, p: _only(probs := expected(_LOGITS, t, 1), probs.cumsum() - probs < p)
    ),
    N_("The probabilities are sorted with the smallest first. The nucleus begins with the largest."): (
        lambda t, p: _only(
            probs := expected(_LOGITS, t, 1), np.array([probs[probs < x].sum() < p for x in probs])
        )
    ),
    _ALWAYS_THE_SAME: (lambda t, p: expected(_LOGITS, 0, 1)),
    N_("The softmax is taken twice. What comes out of it is already probabilities."): (
        lambda t, p: expected(softmax(_LOGITS), t, p)
    ),
    N_("It draws evenly among the tokens. Draw by their probabilities."): (
        lambda t, p: _only(np.ones(len(_LOGITS)), expected(_LOGITS, t, p) > 0)
    ),
    N_("It draws in proportion to the logits. Take their softmax first."): lambda t, p: (
        _LOGITS / _LOGITS.sum()
    ),
}


class Checker:
    def __init__(self, sampler: Function, setting: Setting) -> None:
        self._sampler = sampler
        with all_seeded(0):
            draw(sampler, _LOGITS, 1.0, 0.9, count=1)
        self.runs = _("It returns a token's id.")

    def draws_by_probability(self) -> Verdict:
        return self._fault_with_no_cut(1.0) or passed(
            _("In {draws:,} draws, each token came as often as its softmax says.", draws=_DRAWS)
        )

    def has_temperature(self) -> Verdict:
        fault = self._fault_with_no_cut(0.5, 2.0)
        return fault or passed(_("A temperature of 0.5 sharpens the distribution, and 2 flattens it."))

    def is_greedy_at_zero(self) -> Verdict:
        fault = self._fault_with_no_cut(0.0)
        return fault or passed(_("At temperature 0 it takes the most probable token."))

    def has_nucleus(self) -> Verdict:
        # At 0.3 the first token crosses p, and a sampler that drops it has nothing to draw from.
        fault = self._fault((1.0, 0.8), (1.0, 0.5)) or self._fault((1.0, 0.3))
        return fault or passed(_("It keeps the fewest tokens whose probabilities add up to top_p."))

    def has_them_in_order(self) -> Verdict:
        fault = self._fault((0.5, 0.8), (2.0, 0.87), (2.0, 0.7))
        return fault or passed(_("The nucleus is chosen after the temperature is applied."))

    def _fault_with_no_cut(self, *temperatures: float) -> Verdict | None:
        """Any top-p near 1 will do: floats may never add up to 1, and the nucleus has its own check."""
        for top_p in (_NEARLY_ALL, _MORE_THAN_ALL):
            with suppress(PluginError):
                if self._fault(*((each, top_p) for each in temperatures)) is None:
                    return None
        return self._fault(*((each, 1.0) for each in temperatures))

    def _fault(self, *cases: tuple[float, float]) -> Verdict | None:
        """Each case is a temperature and a top-p. A mistake is named only if it explains them all."""
        counts = {case: self._counts(*case) for case in cases}
        wrong = next((case for case in cases if not agree(counts[case], expected(_LOGITS, *case))), None)
        if wrong is None:
            return None
        fitting = {
            words: round(sum(surprise(counts[case], mistaken(*case)) for case in cases), 3)
            for words, mistaken in _MISTAKES.items()
            if all(agree(counts[case], mistaken(*case)) for case in cases)
        }
        if not fitting and wrong[0] and np.count_nonzero(counts[wrong]) == 1:
            fitting = {_ALWAYS_THE_SAME: 0}
        mistake = _(min(fitting, key=fitting.__getitem__)) if fitting else None
        example = _(
            "Given {arguments}, it drew the ids 0 to 4 with shares {drawn}, where the book has {wanted}.",
            arguments=arguments_shown(_LOGITS, *wrong),
            drawn=_percentages(counts[wrong] / counts[wrong].sum()),
            wanted=_percentages(expected(_LOGITS, *wrong)),
        )
        return failed(mistake, example, look_at(self._sampler.name, self._sampler.place))

    def _counts(self, temperature: float, top_p: float) -> Ids:
        with all_seeded(0):
            tokens = draw(
                self._sampler, _LOGITS, temperature, top_p, _DRAWS if temperature else _GREEDY_DRAWS
            )
        return np.bincount(tokens, minlength=len(_LOGITS))


def _percentages(shares: Floats) -> Message:
    return listed_in_full([f"{share:.0%}" for share in shares])


# Translators: the names of the checks on a student's sampler.
CHECKS = (
    Check(N_("draws by probability"), Checker.draws_by_probability, is_vital=True),
    Check(N_("temperature"), Checker.has_temperature),
    Check(
        N_("temperature 0 is greedy"),
        Checker.is_greedy_at_zero,
        if_it_raises=N_("Nothing can be divided by 0, so take the argmax there."),
    ),
    Check(
        N_("nucleus"),
        Checker.has_nucleus,
        if_it_raises=N_("Does the nucleus keep the token that crosses p? Even the first token may."),
    ),
    Check(N_("temperature before nucleus"), Checker.has_them_in_order, after=("temperature", "nucleus")),
)
