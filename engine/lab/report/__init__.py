"""The Markdown report that a student hands in. `document.py` puts it together."""
