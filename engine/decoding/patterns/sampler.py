"""Sets up the particle filter for a pattern, and refuses a pattern that cannot be met."""

import math
from collections.abc import Sequence

import numpy as np

from engine.base.errors import UserError
from engine.base.formatting import clamp
from engine.base.messages import _, ngettext
from engine.base.progress import Progress
from engine.base.visible import label
from engine.corpus.corpus import Corpus
from engine.decoding.generation import Prompt
from engine.decoding.patterns.automaton import Automaton
from engine.decoding.patterns.lookahead import Bigrams, Lookahead
from engine.decoding.patterns.particle_filter import ParticleFilter, Predictions, Text
from engine.decoding.patterns.pattern import Pattern, Slot, SlotKind
from engine.decoding.rules import History
from engine.decoding.sampler import LogitsProcessors
from engine.decoding.settings import setting_name
from engine.models.protocol import LanguageModel

# A sample's work is particles × (the vocabulary + an overhead) × its length.
_WORK, _OVERHEAD, _USUAL_LENGTH = 4e6, 1000, 20
#: The bounds on the particles of one sample.
MIN_PARTICLES, MAX_PARTICLES = 12, 48
#: If no particle matches the pattern, it is tried again with so many times more of them.
_RETRIES = (1, 2, 4)
_MIN_LOG_PROB = math.log(1e-9)


class PatternSampler:
    def __init__(
        self,
        model: LanguageModel,
        corpus: Corpus | None,
        pattern: Pattern,
        prompt: Prompt,
        processors: LogitsProcessors,
        max_tokens: int,
    ) -> None:
        self._pattern, self._processors, self._max_tokens = pattern, processors, max_tokens
        self._automaton = Automaton(pattern, model.codec)
        _check_length(pattern, self._automaton.tokens_needed, processors.rules.min_tokens, max_tokens)
        _check_wildcards(self._automaton)
        _check_penalties(pattern, prompt.tokens, processors)
        bigrams = Bigrams.standing_in_for(model, corpus)
        self._lookahead = Lookahead(self._automaton, bigrams, max_tokens, _within_literals(pattern, model))
        self._predictions = Predictions(model, prompt, processors)
        self._particles = _affordable_particles(len(model.codec.tokens), corpus, max_tokens)
        self._has_matched = False

    def draw(self, rng: np.random.Generator, progress: Progress) -> Text | None:
        """A text that matches. None if this search fails where an earlier one did not."""
        furthest = 0
        for times in _RETRIES:
            search = ParticleFilter(
                self._predictions, self._automaton, self._lookahead, times * self._particles, self._max_tokens
            )
            outcome = search.run(
                rng, lambda length: progress(length / self._max_tokens, _("matching the pattern"))
            )
            if outcome.text:
                self._has_matched = True
                return outcome.text
            furthest = max(furthest, outcome.furthest)
        if self._has_matched:
            return None
        raise self._not_met(furthest)

    def _not_met(self, furthest: int) -> UserError:
        ahead = self._pattern.slots[furthest:]
        part = next(slot.part for slot in ahead if slot.needs_token)
        cause = _(
            "The pattern cannot be met: no text that this model began could go on to {part}.", part=part
        )
        if self._processors.penalties or self._processors.rules.min_tokens:
            return UserError(cause, _("Change that part, or lift a ban, no-repeat or min-tokens."))
        return UserError(cause, _("Change that part, or use a model with smoothing."))


def _affordable_particles(vocabulary_size: int, corpus: Corpus | None, max_tokens: int) -> int:
    sequence_length = corpus.summary.tokens / corpus.summary.units if corpus else _USUAL_LENGTH
    work_for_one = (vocabulary_size + _OVERHEAD) * min(sequence_length, max_tokens)
    return clamp(int(_WORK / work_for_one), MIN_PARTICLES, MAX_PARTICLES)


def _check_length(pattern: Pattern, needs: Sequence[int], min_tokens: int, max_tokens: int) -> None:
    has_fixed_length = all(slot.kind is not SlotKind.ANY_RUN for slot in pattern.slots)
    if has_fixed_length and needs[0] <= min_tokens:
        cause = _("The pattern cannot be met: min-tokens at {least:,} forbids its end.", least=min_tokens)
        raise UserError(cause, _("Leave out --min-tokens."))
    if needs[0] > max_tokens:
        too_far = next(position for position, left in enumerate(needs) if needs[0] - left > max_tokens)
        cause = ngettext(
            "The pattern cannot be met: it needs {count:,} token, "
            "and max-tokens at {most:,} leaves no room for {part}.",
            "The pattern cannot be met: it needs {count:,} tokens, "
            "and max-tokens at {most:,} leaves no room for {part}.",
            needs[0],
            most=max_tokens,
            part=pattern.slots[too_far - 1].part,
        )
        raise UserError(cause, _("Shorten it, or raise --max-tokens."))


def _check_wildcards(automaton: Automaton) -> None:
    """A list of names, for example, has no punctuation."""
    for position, slot in enumerate(automaton.slots):
        if slot.needs_token and not automaton.accepted(position).any():
            cause = _("The pattern cannot be met: this model has no token for {part}.", part=slot.part)
            raise UserError(cause, _("Leave it out."))


def _check_penalties(pattern: Pattern, prompt: Sequence[int], processors: LogitsProcessors) -> None:
    """A literal may be banned, or repeat itself."""
    names = processors.rules.codec.tokens
    anything = np.zeros(len(names))
    for start, tokens in pattern.literal_runs():
        for index, token in enumerate(tokens):
            history = History(prompt if start == 0 else (), tokens[:index])
            for name, penalty in processors.penalties.items():
                if penalty(anything, history)[token] == -np.inf:
                    raise _forbidden(name, label(names[token]), pattern.slots[start + index])


def _forbidden(setting: str, token: str, slot: Slot) -> UserError:
    name, part = setting_name(setting), slot.part
    if token == slot.literal:
        cause = _("The pattern cannot be met: {setting} forbids {part}.", setting=name, part=part)
    else:
        cause = _(
            "The pattern cannot be met: {setting} forbids “{token}” in {part}.",
            setting=name,
            token=token,
            part=part,
        )
    return UserError(cause, _("Give up one or the other."))


def _within_literals(pattern: Pattern, model: LanguageModel) -> dict[int, float]:
    """By position, each literal's log-probability after the literals just before it, and nothing else."""
    log_probs = {}
    for start, tokens in pattern.literal_runs():
        state = model.blank()
        for position, before in enumerate(tokens[:-1], start + 1):
            [state] = model.advance([state], [before])
            [prediction] = model.log_probs([state])
            of_any_variant = np.logaddexp.reduce(prediction[list(pattern.slots[position].tokens)])
            log_probs[position] = max(float(of_any_variant), _MIN_LOG_PROB)
    return log_probs
