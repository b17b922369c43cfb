"""The Generate pane, and the views that it opens."""
