import numpy as np

from shapegram import Curve

TURN = np.arange(90) / 90 * 2 * np.pi


def pebble(rng, bulge=0.0, noise=0.01, size=1.0, **fields):
    """A lopsided outline, turned and started anyhow. It bulges on the side that faces its widest end."""
    waves = rng.normal(0, noise, (2, 4))
    harmonics = np.arange(2, 6)[:, None] * TURN
    radius = 1 + 0.25 * np.cos(2 * TURN) + 0.12 * np.cos(3 * TURN) + 0.06 * np.sin(4 * TURN)
    radius += waves[0] @ np.cos(harmonics) + waves[1] @ np.sin(harmonics) + bulge * np.exp(-8 * (TURN - np.pi / 2) ** 2)
    z = size * radius * np.exp(1j * (TURN + rng.uniform(0, 7))) + 5
    return Curve(np.roll(z, rng.integers(len(z)))[:: rng.choice([1, -1])], **fields)


def pebbles(count, seed=0, **options):
    rng = np.random.default_rng(seed)
    return [pebble(rng, **options) for _ in range(count)]
