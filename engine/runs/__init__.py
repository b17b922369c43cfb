"""A training run from outside: what is asked for, its folder, and the worker that carries it out."""
