"""The lab screen: runs the experiments, and draws their results."""
