"""The command line's client commands, which call a service through `shapegram.Client`."""
