"""Finding the specimens that are most like a given one, with no grammar and no labels."""
