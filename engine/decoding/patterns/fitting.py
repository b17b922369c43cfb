"""Sets up the search for texts that fit a pattern, and refuses a pattern that cannot be met."""

import math
from collections.abc import Sequence

import numpy as np

from engine.base.errors import UserError
from engine.base.formatting import clamp
from engine.base.progress import Progress
from engine.base.visible import label
from engine.corpus.corpus import Corpus
from engine.decoding.chain import Chain
from engine.decoding.generation import Prompt
from engine.decoding.history import History
from engine.decoding.patterns.automaton import Automaton
from engine.decoding.patterns.bigrams import Bigrams
from engine.decoding.patterns.lookahead import Lookahead
from engine.decoding.patterns.parsing import Pattern, Takes
from engine.decoding.patterns.particles import ParticleFilter
from engine.decoding.patterns.predictions import Predictions, Text
from engine.models.protocol import LanguageModel

# A sample's work is particles × (the vocabulary + an overhead) × its length.
_WORK, _OVERHEAD, _USUAL_LENGTH = 4e6, 1000, 20
_FEWEST_PARTICLES, _MOST_PARTICLES = 12, 48
#: If no particle meets the pattern, it is tried again with so many times more of them.
_RETRIES = (1, 2, 4)
_LEAST_LOG_PROB = math.log(1e-9)


class Fitter:
    def __init__(
        self,
        model: LanguageModel,
        corpus: Corpus | None,
        pattern: Pattern,
        prompt: Prompt,
        chain: Chain,
        max_tokens: int,
    ) -> None:
        self._pattern, self._chain, self._max_tokens = pattern, chain, max_tokens
        self._automaton = Automaton(pattern, model.codec)
        _check_length(pattern, self._automaton.needs, chain.rules.min_tokens, max_tokens)
        _check_wildcards(self._automaton)
        _check_restraints(pattern, prompt.tokens, chain)
        bigrams = Bigrams.standing_in_for(model, corpus)
        self._lookahead = Lookahead(self._automaton, bigrams, max_tokens, _within_literals(pattern, model))
        self._predictions = Predictions(model, prompt, chain)
        self._particles = _affordable_particles(len(model.codec.tokens), corpus, max_tokens)
        self._has_been_met = False

    def draw(self, rng: np.random.Generator, progress: Progress) -> Text | None:
        """A text that fits. None if this search fails where an earlier one did not."""
        furthest = 0
        for times in _RETRIES:
            search = ParticleFilter(
                self._predictions, self._automaton, self._lookahead, times * self._particles, self._max_tokens
            )
            outcome = search.run(
                rng, lambda length: progress(length / self._max_tokens, "fitting the pattern")
            )
            if outcome.text:
                self._has_been_met = True
                return outcome.text
            furthest = max(furthest, outcome.furthest)
        if self._has_been_met:
            return None
        raise self._not_met(furthest)

    def _not_met(self, furthest: int) -> UserError:
        ahead = self._pattern.slots[furthest:]
        part = next(slot.part for slot in ahead if slot.needs_token)
        hint = "Change that part, or use a model with smoothing."
        if self._chain.restraints or self._chain.rules.min_tokens:
            hint = "Change that part, or lift a ban, no-repeat or min-tokens."
        return UserError(
            f"The pattern cannot be met: no text that this model began could go on to {part}.", hint
        )


def _affordable_particles(vocabulary_size: int, corpus: Corpus | None, max_tokens: int) -> int:
    unit_length = corpus.summary.tokens / corpus.summary.units if corpus else _USUAL_LENGTH
    work_for_one = (vocabulary_size + _OVERHEAD) * min(unit_length, max_tokens)
    return clamp(int(_WORK / work_for_one), _FEWEST_PARTICLES, _MOST_PARTICLES)


def _check_length(pattern: Pattern, needs: Sequence[int], min_tokens: int, max_tokens: int) -> None:
    has_fixed_length = all(slot.takes is not Takes.ANY_RUN for slot in pattern.slots)
    if has_fixed_length and needs[0] <= min_tokens:
        cause = f"The pattern cannot be met: min-tokens at {min_tokens:,} forbids its end."
        raise UserError(cause, "Leave out --min-tokens.")
    if needs[0] > max_tokens:
        too_far = next(position for position, left in enumerate(needs) if needs[0] - left > max_tokens)
        raise UserError(
            f"The pattern cannot be met: it needs {needs[0]:,} tokens, and max-tokens at {max_tokens:,} "
            f"leaves no room for {pattern.slots[too_far - 1].part}.",
            "Shorten it, or raise --max-tokens.",
        )


def _check_wildcards(automaton: Automaton) -> None:
    """A list of names, for one, has no punctuation."""
    for position, slot in enumerate(automaton.slots):
        if slot.needs_token and not automaton.fillers(position).any():
            raise UserError(
                f"The pattern cannot be met: this model has no token for {slot.part}.", "Leave it out."
            )


def _check_restraints(pattern: Pattern, prompt: Sequence[int], chain: Chain) -> None:
    """A literal may be banned, or repeat itself."""
    names = chain.rules.codec.tokens
    anything = np.zeros(len(names))
    for start, tokens in pattern.literal_runs():
        for index, token in enumerate(tokens):
            history = History(prompt if start == 0 else (), tokens[:index])
            for name, restraint in chain.restraints.items():
                if restraint(anything, history)[token] == -np.inf:
                    named = dict.fromkeys([f"“{label(names[token])}”", pattern.slots[start + index].part])
                    cause = f"The pattern cannot be met: {name} forbids {' in '.join(named)}."
                    raise UserError(cause, "Give up one or the other.")


def _within_literals(pattern: Pattern, model: LanguageModel) -> dict[int, float]:
    """By position, each literal's log-probability after the literals just before it, and nothing else."""
    log_probs = {}
    for start, tokens in pattern.literal_runs():
        state = model.blank()
        for position, before in enumerate(tokens[:-1], start + 1):
            [state] = model.advance([state], [before])
            [prediction] = model.log_probs([state])
            of_any_variant = np.logaddexp.reduce(prediction[list(pattern.slots[position].tokens)])
            log_probs[position] = max(float(of_any_variant), _LEAST_LOG_PROB)
    return log_probs
