"""The networks of `engine/book/`, and any `nn.Module`, as language models. Importing one loads torch."""
