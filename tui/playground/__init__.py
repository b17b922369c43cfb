"""The main screen, which holds the three panes."""
