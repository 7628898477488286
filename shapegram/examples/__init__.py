"""Generated outlines, a photograph and hand-built grammars, so that a new installation has something to show."""
