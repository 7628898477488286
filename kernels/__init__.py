"""Compiled loops: arrays in, arrays out. Callers in vision/ fix dtypes and check bounds."""
