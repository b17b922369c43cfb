"""One sitting at the playground: its tree of text, the explorer that walks it, and the views of it."""
