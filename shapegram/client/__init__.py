"""The library's verbs, carried out by a service over its HTTP API."""
