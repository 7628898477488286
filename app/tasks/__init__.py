"""What the service computes: a class for each kind of request."""
