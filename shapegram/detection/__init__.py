"""Finding the shapes of a grammar in photographs (chapter 4)."""
