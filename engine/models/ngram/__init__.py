"""N-gram models: counted in `counting`, estimated in `smoothing`, used through `model`."""
