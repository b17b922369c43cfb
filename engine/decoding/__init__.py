"""From a model's probabilities to text: the sampler, generation, beam search and patterns."""
