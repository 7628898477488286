"""Midpoint distributions on the sphere of triangle shapes, with exact normalisers and samplers.

With t = 1 − u·mode, Watson's density is proportional to exp(−κt/2). Its heavy-tailed relative, Student's,
is proportional to (1 + κt/2b)^−b, where b > 1 is the `tail`. A tail of None means Watson, the limit of large b.
"""

import numpy as np


def _mass(kappa_t: np.ndarray, tail: float | None) -> np.ndarray:
    """The integral of the density from 0 to t, up to a constant factor. t is uniform under the sphere's area."""
    return -np.expm1(-kappa_t / 2 if tail is None else (1 - tail) * np.log1p(kappa_t / 2 / tail))


def log_normaliser(concentration: np.ndarray, tail: float | None) -> np.ndarray:
    return np.log(4 * np.pi * _mass(2 * concentration, tail) / concentration / (1 - 1 / tail if tail else 1))


def elasticity(concentration: np.ndarray, tail: float | None) -> np.ndarray:
    """−κ times the derivative of the log normaliser. It rises from 0 to 1 with κ."""
    mass = _mass(2 * concentration, tail)
    rate = concentration if tail is None else concentration * (tail - 1) / (tail + concentration)
    return 1 - rate * (1 - mass) / mass


def exceedance(u: np.ndarray, mode: np.ndarray, concentration: np.ndarray, tail: float | None) -> np.ndarray:
    """The probability of a shape at least as far from the mode as u."""
    t = np.clip(1 - (u * mode).sum(axis=-1), 0, 2)
    return 1 - _mass(concentration * t, tail) / _mass(2 * concentration, tail)


def log_density(u: np.ndarray, mode: np.ndarray, concentration: np.ndarray, tail: float | None) -> np.ndarray:
    """Per unit area of the sphere, for shapes and modes of shape (..., 3)."""
    distance = concentration / 2 * np.maximum(1 - (u * mode).sum(axis=-1), 0)
    penalty = distance if tail is None else tail * np.log1p(distance / tail)
    return -penalty - log_normaliser(concentration, tail)


def sample(mode: np.ndarray, concentration: np.ndarray, tail: float | None, rng: np.random.Generator) -> np.ndarray:
    """One shape for each of n modes, by inverting the distribution function of t."""
    log_rest = np.log1p(-rng.random(len(mode)) * _mass(2 * concentration, tail))
    t = 2 * (-log_rest if tail is None else tail * np.expm1(log_rest / (1 - tail))) / concentration
    across = rng.standard_normal(mode.shape)
    across -= (across * mode).sum(axis=1, keepdims=True) * mode
    across /= np.linalg.norm(across, axis=1, keepdims=True)
    return (1 - t)[:, None] * mode + np.sqrt(np.maximum(t * (2 - t), 0))[:, None] * across
