"""Three made-up tasks, on which small models of each kind train, and each shows what it cannot do."""
