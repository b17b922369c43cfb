"""The saved models: listing, loading and mixing them, and moving them in and out."""
