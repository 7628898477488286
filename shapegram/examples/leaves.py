"""Generated outlines of four kinds of leaf, tip up, each with its tip and its base marked."""

from collections.abc import Callable

import numpy as np

from shapegram.geometry.curve import Curve, as_pairs
from shapegram.io.answers import Curves
from shapegram.kernels.rings import resample

SIDE_POINTS = 120
LENGTH = 200  # Of a typical leaf, in the units of the coordinates.

# A margin is one side of a leaf: complex points from the base at 0 to the tip at i, bulging towards +x.
ALONG = np.linspace(0, 1, 600)


def _willow(rng: np.random.Generator) -> np.ndarray:
    width = rng.normal(0.125, 0.014) * np.sin(np.pi * ALONG ** rng.normal(0.78, 0.06)) ** 1.15
    return width + 1j * ALONG


def _oak(rng: np.random.Generator) -> np.ndarray:
    blade = rng.normal(0.32, 0.02) * np.sin(np.pi * ALONG ** rng.normal(1.35, 0.06)) ** 0.7
    lobes = abs(np.cos(np.pi * rng.normal(4.5, 0.07) * (1 - ALONG) ** 0.9)) ** 0.75
    depth = rng.normal(0.55, 0.04)
    width = blade * (1 - depth + depth * lobes)
    return width + 1j * (ALONG + 0.35 * width * (1 - ALONG**3))


def _linden(rng: np.random.Generator) -> np.ndarray:
    turn = np.pi * ALONG
    width = rng.normal(0.43, 0.025) * np.sin(turn) ** 1.5 * (1 + 0.22 * np.cos(turn))
    height = (1 - np.cos(turn)) / 2 - rng.normal(0.3, 0.03) * np.sin(turn) * (1 - ALONG) ** 1.5
    height = 0.87 * height + 0.13 * ALONG**7
    teeth = 1 + 0.035 * np.sin(turn) * (ALONG * rng.integers(15, 19) % 1)
    return 0.4j + (width + 1j * (height - 0.4)) * teeth


def _maple(rng: np.random.Generator) -> np.ndarray:
    degrees = np.array([-38, -18, 4, 17, 29, 40, 52, 65, 76, 90]) + np.r_[rng.normal(0, 1.6, 9), 0]
    reach = np.array([0.24, 0.56, 0.47, 0.40, 0.70, 0.88, 0.68, 0.47, 0.79, 1]) * np.r_[rng.normal(1, 0.035, 9), 1]
    corners = np.r_[0, reach * np.exp(1j * np.radians(degrees))]
    return np.interp(ALONG, np.linspace(0, 1, len(corners)), corners)


MARGINS: dict[str, Callable[[np.random.Generator], np.ndarray]] = {
    "linden": _linden,
    "maple": _maple,
    "oak": _oak,
    "willow": _willow,
}


def leaf(kind: str, rng: np.random.Generator) -> np.ndarray:
    """A leaf of about unit length with its base at 0 and its tip up, y running down. The tip is point SIDE_POINTS."""
    right, left = (resample(MARGINS[kind](rng), SIDE_POINTS + 1, closed=False) for _ in range(2))
    z = np.r_[-left.conj()[:-1], right[:0:-1]]
    bent = z + rng.normal(0, 0.06) * z.imag**2
    return bent.conj()


def example_curves(per_label: int = 12, seed: int = 0) -> Curves:
    """Generated leaves, `per_label` of each of four kinds, which differ in form, size and tilt.

    >>> [curve.label for curve in shapegram.example_curves(1)]
    ['linden', 'maple', 'oak', 'willow']
    """
    rng = np.random.default_rng(seed)
    return Curves(_specimen(kind, number, rng) for kind in MARGINS for number in range(1, per_label + 1))


def _specimen(kind: str, number: int, rng: np.random.Generator) -> Curve:
    z = leaf(kind, rng) * LENGTH * np.exp(rng.normal(0, 0.1) + 1j * rng.normal(0, 0.08))
    points = as_pairs(z - complex(z.real.min(), z.imag.min())).round(2)
    landmarks = {"base": tuple(points[0].tolist()), "tip": tuple(points[SIDE_POINTS].tolist())}
    return Curve(points, name=f"{kind}-{number}", label=kind, landmarks=landmarks)
