"""The sampled softmax: training compares each target with a sample of the vocabulary, not all of it.

A word that is in the sample with chance q has log q taken off its logit, which makes the sample's
sum stand for the whole vocabulary's. Reported perplexity always comes from the full softmax.
"""

import numpy as np

from engine.arrays import Floats, Ids

SAMPLED = 300


class SampledSoftmax:
    def __init__(self, counts: Ids, batch_tokens: int) -> None:
        # Common words are always drawn, and the rest with a chance that follows their count.
        self._chance: Floats = np.ones(len(counts))
        if len(counts) > SAMPLED:
            self._chance = (counts + 0.5) ** 0.75
            for _ in range(30):
                self._chance = np.minimum(self._chance * SAMPLED / self._chance.sum(), 1)
        # A word is also in the sample whenever it is one of the batch's targets.
        missed = (1 - self._chance) * np.exp(-counts / counts.sum() * batch_tokens)
        self.log_chance = np.log1p(-missed).astype(np.float32)

    def full_loss(self, losses: Floats, targets: Ids) -> float:
        """An estimate of the full softmax's mean loss, from the sampled one's.

        The target was sure to be in the sample, so its own term should not have been corrected.
        """
        log_chance = self.log_chance[targets]
        return float(np.mean(losses - log_chance + np.log1p(np.exp(-losses) * np.expm1(log_chance))))

    def draw(self, inputs: Ids, targets: Ids, rng: np.random.Generator) -> tuple[Ids, int]:
        """The words that a step touches, and how many at the front of them are the sample."""
        sampled = rng.random(len(self._chance)) < self._chance
        sampled[targets] = True
        sample = np.flatnonzero(sampled)
        return np.concatenate([sample, np.unique(inputs[~sampled[inputs]])]), len(sample)
