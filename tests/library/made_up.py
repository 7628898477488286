"""Outlines for tests, and the ways in which people move them."""

from dataclasses import replace

import numpy as np

from shapegram.geometry.curve import Curve, as_pairs


def blob(rng, count=200, lobes=(0, 0.25, 0.2, 0.1), noise=0.02, **fields):
    """A closed curve with no symmetry. Curves with the same `lobes` look alike."""
    angle = 2 * np.pi * np.arange(count) / count
    waves = [(size + noise * rng.normal()) * np.cos(k * angle + k * k) for k, size in enumerate(lobes, 1)]
    return Curve(as_pairs(50 * (1 + sum(waves)) * np.exp(1j * angle)), **fields)


def wave(rng, count=120, turns=1.5, **fields):
    """An open curve whose ends differ."""
    x = np.linspace(0, 1, count)
    return Curve(100 * np.c_[x, (0.1 + 0.2 * x) * np.sin(2 * np.pi * turns * x + 0.1 * rng.normal())], False, **fields)


def moved(curve, rng):
    """The same curve turned, scaled, shifted, run backwards, started elsewhere and with repeats; and the similarity."""
    turn, shift = rng.uniform(0.01, 50) * np.exp(2j * np.pi * rng.random()), complex(*rng.uniform(-500, 500, 2))
    z = np.roll(curve.z[::-1], rng.integers(len(curve.z)) * curve.closed) * turn + shift
    return replace(curve, points=as_pairs(np.repeat(z, rng.integers(1, 3, len(z)))), landmarks={}), turn, shift


def in_mirror(curve):
    return replace(curve, points=curve.points * [-1, 1], landmarks={})


def crossings(z):
    """How many pairs of a closed polygon's sides cross."""
    a, b = z[:, None], np.roll(z, -1)[:, None]
    straddles = ((a.T - a) * np.conj(b - a)).imag * ((b.T - a) * np.conj(b - a)).imag < -1e-9
    return int((straddles & straddles.T).sum() // 2)
