"""A label's shapes, and which place on one outline is which on another (§2.10)."""
