"""Shapegram and its servers as real processes on loopback, for the benchmarks and the tests."""
