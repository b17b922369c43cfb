"""The Training pane: starts and follows runs, and lists the models."""
