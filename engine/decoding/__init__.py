"""From a model to text: the sampler, generation, beam search, and the explorer's tree."""
