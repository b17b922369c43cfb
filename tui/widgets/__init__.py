"""The small widgets from which panes and screens are built."""
