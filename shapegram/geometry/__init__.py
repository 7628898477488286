"""Curves, resampling, Procrustes alignment, polygons and triangles."""
