"""The gradient view: how much each earlier token matters to a prediction."""
