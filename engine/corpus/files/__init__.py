"""The first stage: from the paths that a user names to documents of clean text."""
