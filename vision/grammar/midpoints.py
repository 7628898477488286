"""Midpoint distributions on the sphere of triangle shapes, with exact normalisers and samplers.

With t = 1 − u·mode, Watson's density is proportional to exp(−κt/2). Its heavy-tailed relative, Student's,
is proportional to (1 + κt/2b)^−b, where b > 1 is the `tail`. A tail of None means Watson, the limit of large b.
"""

import numpy as np


def log_normaliser(concentration: np.ndarray, tail: float | None) -> np.ndarray:
    """The log of the integral of the unnormalised density. t is uniform on [0, 2] under the sphere's area."""
    if tail is None:
        return np.log(-4 * np.pi * np.expm1(-concentration) / concentration)
    mass = -np.expm1((1 - tail) * np.log1p(concentration / tail))
    return np.log(4 * np.pi * mass * tail / (concentration * (tail - 1)))


def log_density(u: np.ndarray, mode: np.ndarray, concentration: np.ndarray, tail: float | None) -> np.ndarray:
    """Per unit area of the sphere, for shapes and modes of shape (..., 3)."""
    distance = concentration / 2 * np.maximum(1 - (u * mode).sum(axis=-1), 0)
    penalty = distance if tail is None else tail * np.log1p(distance / tail)
    return -penalty - log_normaliser(concentration, tail)


def sample(mode: np.ndarray, concentration: np.ndarray, tail: float | None, rng: np.random.Generator) -> np.ndarray:
    """One shape for each of n modes, by inverting the distribution function of t."""
    chance = rng.random(len(mode))
    if tail is None:
        t = -2 * np.log1p(chance * np.expm1(-concentration)) / concentration
    else:
        mass = -np.expm1((1 - tail) * np.log1p(concentration / tail))
        t = 2 * tail * np.expm1(np.log1p(-chance * mass) / (1 - tail)) / concentration
    across = rng.standard_normal(mode.shape)
    across -= (across * mode).sum(axis=1, keepdims=True) * mode
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return (1 - t)[:, None] * mode + np.sqrt(np.maximum(t * (2 - t), 0))[:, None] * across
