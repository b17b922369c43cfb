"""Training runs: from a user's request, through the model's folder, to the worker that trains it."""
