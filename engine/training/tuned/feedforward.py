"""How a feed-forward network is planned and trained."""

import math
from collections.abc import Iterator

from engine.book.feedforward import FeedForwardConfig
from engine.models.neural.feedforward import FeedForwardModel
from engine.store.events import Event
from engine.training.job import NetworkSettings, TrainingJob
from engine.training.tuned.learner import train_built_in
from engine.training.tuned.sizing import NARROWEST_EMBEDDING, WIDTH_STEP, Allowance, Planner

_CONTEXT_FOR_WORDS, _CONTEXT_FOR_SUBWORDS = 4, 6  # tokens; a longer one costs more than it gains
# A sequence is some contexts long, since only its first few tokens then lack a full context.
_CONTEXTS_PER_SEQUENCE, _SHORTEST_SEQUENCE = 4, 32
_FOURTH_ROOT_PER_STEP = 2.6  # the embedding is one step wider for each so much of V^¼


def train(job: TrainingJob[NetworkSettings]) -> Iterator[Event]:
    return train_built_in(job, FeedForwardModel, FeedForwardPlanner(job))


class FeedForwardPlanner(Planner[FeedForwardConfig]):
    relative_width = 1.25

    def config(self, width: int, flops: float) -> FeedForwardConfig:
        """Each place of the context has an embedding's worth of weights, so a narrow embedding suits it."""
        steps = math.ceil(self.vocabulary_size**0.25 / _FOURTH_ROOT_PER_STEP)
        return FeedForwardConfig(
            vocabulary_size=self.vocabulary_size,
            embedding_size=min(width, max(WIDTH_STEP * steps, NARROWEST_EMBEDDING)),
            width=width,
            context_length=self._context_length(),
        )

    def sequence_length(self, allowance: Allowance) -> int:
        return max(_CONTEXTS_PER_SEQUENCE * self._context_length(), _SHORTEST_SEQUENCE)

    def weights_in_layers(self, config: FeedForwardConfig) -> int:
        return (config.context_length + 1) * config.embedding_size * config.width  # H and U

    def activations(self, config: FeedForwardConfig) -> int:
        return super().activations(config) + 2 * config.context_length * config.embedding_size

    def _context_length(self) -> int:
        has_words = self.job.corpus.vocabulary.tokens_per_word == 1
        return self.settings.window or (_CONTEXT_FOR_WORDS if has_words else _CONTEXT_FOR_SUBWORDS)
