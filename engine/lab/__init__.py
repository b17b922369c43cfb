"""The experiments, each in a file of its own with its conclusions, and the report that draws on them."""
