"""Studies of a sample of outlines: their shape space, and what explains it."""
