"""Naming the label of a curve, from the grammars and from evidence that they cannot see."""
