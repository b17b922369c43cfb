"""Samples that fit a pattern, drawn as the model rates them among all the texts that do."""
