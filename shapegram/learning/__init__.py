"""Learning shape grammars from curves."""
