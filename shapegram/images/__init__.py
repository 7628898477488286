"""Pictures as people bring them, decoded within limits."""
