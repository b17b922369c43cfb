"""The last stage: the training, validation and test sets, with no repeat between them."""
