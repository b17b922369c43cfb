"""The playground's three panes."""
