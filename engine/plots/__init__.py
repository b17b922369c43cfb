"""Plots as data, their axes, and saving them as pictures."""
