"""Curves as users give them, and their preparation for parsing."""
