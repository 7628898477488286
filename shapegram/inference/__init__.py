"""What a shape model answers about curves."""
