"""What the guided lesson finds at each step, from the user's own text and models."""
