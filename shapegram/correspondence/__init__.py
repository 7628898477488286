"""Which place on one outline is which on another (§2.10)."""
