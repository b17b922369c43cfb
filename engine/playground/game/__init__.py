"""Two games on the test text: guessing the next word, and telling the author from a model."""
