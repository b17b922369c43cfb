"""The experiments, each in a file of its own, and the report that draws on them."""
