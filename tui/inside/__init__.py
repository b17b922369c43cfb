"""The inside view: a network's neurons, or its attention."""
