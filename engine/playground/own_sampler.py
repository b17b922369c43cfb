"""A student's `sample_with_temperature` in the place of our sampler, with a tally of what it draws."""

import time
from collections.abc import Sequence

import numpy as np

from engine.base.arrays import Floats
from engine.base.errors import UserError
from engine.base.messages import _
from engine.base.visible import label
from engine.decoding.settings import Sampler
from engine.playground.views import Draws
from engine.plugins import draws
from engine.plugins.check import RUNS, check_one, names_of_checks
from engine.plugins.findings import Finding, Setting
from engine.plugins.functions import SAMPLER, Function

TALLIED = 2000  # draws from one prediction
_BATCH = 10
#: In float32, logits this close are tied, and a sum this close to p may fall on either side of it.
_TIE, _SLACK = 1e-5, 1e-4


class OwnSampler:
    def __init__(self, function: Function, setting: Setting) -> None:
        """It is checked first. One that runs may draw, even with a mistake, which its tally then shows."""
        self._function = function
        findings = [each for each in check_one(function, setting) if isinstance(each, Finding)]
        #: The first check that it fails.
        self.mistake = next((each for each in findings if not each.holds), None)
        if self.mistake and self.mistake.check == RUNS:
            raise UserError(self.mistake.detail)
        self._passed = sum(each.holds for each in findings)
        #: What the tally is of, and each token's count in it.
        self._logits: Floats = np.empty(0)
        self._temperature = self._top_p = 1.0
        self._counts = np.zeros(0, int)

    def draw(self, logits: Floats, sampler: Sampler, tokens: Sequence[str]) -> int:
        [token] = draws.draw(self._function, logits, sampler.temperature, sampler.top_p, count=1).tolist()
        if logits[token] == -np.inf:
            drew = _("{name} drew “{token}”, whose logit was −∞.", name=SAMPLER, token=label(tokens[token]))
            raise self._function.place.error(drew, self.mistake.detail if self.mistake else None)
        return int(token)

    def tally_some(self, logits: Floats, sampler: Sampler, seconds: float) -> bool:
        """Draw from one prediction for about this long. Returns whether the tally lacked any draws."""
        settings = sampler.temperature, sampler.top_p
        if settings != (self._temperature, self._top_p) or not np.array_equal(logits, self._logits):
            self._logits, (self._temperature, self._top_p) = logits, settings
            self._counts = np.zeros(len(logits), int)
        before, deadline = self._counts.sum(), time.monotonic() + seconds
        while self._counts.sum() < TALLIED:
            np.add.at(self._counts, draws.draw(self._function, logits, *settings, _BATCH), 1)
            if time.monotonic() > deadline:
                break
        return bool(self._counts.sum() > before)

    def tally(self, tokens: Sequence[int]) -> Draws:
        """As it stands, with the shares of these tokens."""
        counts, shown = self._counts, list(tokens)
        readings = [self._expected(self._top_p + slack) for slack in (0, _SLACK, -_SLACK)]
        agreeing = [each for each in readings if draws.agree(counts, each)]
        expected = (agreeing or readings)[0]
        return Draws(
            count=int(counts.sum()),
            expected=tuple(expected[shown].tolist()),
            drawn=tuple((counts[shown] / counts.sum()).tolist()),
            outside=int(counts[expected == 0].sum()),
            agree=bool(agreeing),
            checks=(self._passed, len(names_of_checks(SAMPLER))),
            mistake=self.mistake.detail if self.mistake else None,
        )

    def _expected(self, top_p: float) -> Floats:
        """Of the tokens that tie at the nucleus's edge, any may be kept. So those that were drawn are."""
        probs = draws.expected(self._logits, self._temperature, max(top_p, 0))
        tied = np.flatnonzero(np.abs(self._logits - self._logits[probs > 0].min()) < _TIE)
        most_drawn_first = tied[np.argsort(-self._counts[tied], kind="stable")]
        probs[most_drawn_first] = np.sort(probs[tied])[::-1]
        return probs
