"""The thesis's own detector (chapter 4): the provably best parse of a photograph on a grid of points."""
