"""Makes models: the n-gram and recurrent runs, mixing, and the worker that runs them."""
