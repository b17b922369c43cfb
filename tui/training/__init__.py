"""The Training pane: starts, follows, rewinds and overlays runs, and lists the models."""
