"""The games: guessing the next word, and telling the author from a model."""
