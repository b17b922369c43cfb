"""The report to hand in: a section a file, and `writing.py` to put them together."""
