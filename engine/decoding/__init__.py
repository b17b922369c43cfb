"""From a model's probabilities to text: the sampler, generation and beam search."""
