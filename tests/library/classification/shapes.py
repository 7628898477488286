"""Small labelled sets of made-up outlines."""

import numpy as np

from shapegram.geometry.curve import Curve, as_pairs

TURN = 2 * np.pi * np.arange(300) / 300
CIRCLE = np.exp(1j * TURN)
RADII = {
    "trefoil": 1 + 0.3 * np.cos(3 * TURN),
    "peanut": 1 + 0.45 * np.cos(2 * TURN),
    "star": 1 + 0.25 * np.cos(5 * TURN),
    "egg": 1 + 0.15 * np.cos(2 * TURN) + 0.08 * np.cos(3 * TURN),
    "toothed egg": 1 + 0.15 * np.cos(2 * TURN) + 0.08 * np.cos(3 * TURN) + 0.012 * np.cos(45 * TURN),
    "left": 1 + 0.3 * np.cos(2 * TURN) + 0.2 * np.sin(3 * TURN + 0.8) + 0.15 * np.sin(4 * TURN),
    "cog": 1 + 0.3 * np.sign(np.cos(8 * TURN + 0.01)),
}
RADII["right"] = RADII["left"][::-1]


def drawn(kind, rng, noise=0.02):
    wobble = rng.normal(0, noise, 4) @ np.cos(np.outer([1, 2, 3, 4], TURN) + rng.uniform(0, 7, (4, 1)))
    return (RADII[kind] + wobble) * CIRCLE * np.exp(7j * rng.random())


def curves_of(counts, seed, *, closed=True):
    rng = np.random.default_rng(seed)
    return [
        Curve(as_pairs(drawn(kind, rng)[: None if closed else 170]), closed, f"{kind} {index}", kind)
        for kind, count in counts.items()
        for index in range(count)
    ]
