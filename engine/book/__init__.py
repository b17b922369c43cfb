"""The textbook as code."""
