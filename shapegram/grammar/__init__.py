"""Probabilistic context-free shape grammars: their form, their samples and their charts."""
