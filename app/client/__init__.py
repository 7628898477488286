"""The command-line client, which talks to a service over its HTTP API."""
