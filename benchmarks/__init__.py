"""Every measured figure of the docs, with the peers, and the load and fault runs."""
