"""The Corpus pane: opens a text, and shows how it was read."""
