"""From bytes to token ids: sources, decoding, units, tokens, the vocabulary and the split."""
