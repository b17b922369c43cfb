"""Three synthetic tasks, on which a small model of each kind is trained, to show what each cannot learn."""
