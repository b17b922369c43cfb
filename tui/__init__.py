"""The app and the command line. They draw and take keys, and hold no modelling logic."""
