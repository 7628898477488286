"""Learning the rules of a grammar, and not only their parameters (chapter 5)."""
