"""The lesson as homework: the file that a student starts from, and the marking of a class of them."""
