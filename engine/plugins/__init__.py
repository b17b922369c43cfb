"""A user's own models: classes in a file that they name, which needs no import from nextword."""
