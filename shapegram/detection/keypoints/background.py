"""What keypoints look like away from the object (§3.1), and stand-ins for photographs of that."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from shapegram.detection.keypoints.frames import picture_hull
from shapegram.detection.keypoints.lattices import DIMENSIONS, MIRROR, NEGATIVE, Lattice, resampled

RIDGE = 2.0  # Added to the covariance, in units of its mean eigenvalue.
POLARITY = 0.5  # The weight of what changes when light and dark swap. A class may come on either ground.
SAMPLE = 30_000
TILES = 3


@dataclass(frozen=True, eq=False)
class Background:
    """A Gaussian over descriptors. Whitened by it, the mean of a few examples is already a good discriminant."""

    mean: np.ndarray
    whitener: np.ndarray  # Its columns run from the least variance to the most.
    variances: np.ndarray  # Of whitened background descriptors; below 1 because of the ridge.

    @classmethod
    def fit(cls, sample: np.ndarray) -> Self:
        sample = np.concatenate([sample, sample[:, MIRROR]])
        mean = sample.mean(axis=0)
        covariance = (sample - mean).T @ (sample - mean) / len(sample) + 1e-7 * np.eye(DIMENSIONS)
        values, vectors = np.linalg.eigh((covariance + covariance[NEGATIVE][:, NEGATIVE]) / 2)
        keeps_sign = (vectors * vectors[NEGATIVE]).sum(axis=0) > 0
        scales = np.where(keeps_sign, 1, POLARITY) / np.sqrt(values + RIDGE * values.mean())
        return cls(mean, (vectors * scales).astype(np.float32), (values * scales**2).astype(np.float32))


def sample_descriptors(photos: Sequence[Sequence[Lattice]], rng: np.random.Generator) -> np.ndarray:
    each = min(SAMPLE // len(photos), 500)
    return np.concatenate(
        [lattices[0].descriptors(rng.integers(len(lattices[0].sites), size=each)) for lattices in photos]
    )


def decoy(greys: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A patchwork of turned pieces of the photographs: their stuff, without the arrangement that makes an object."""
    height, width = greys[rng.choice(len(greys))].shape
    total, weight = np.zeros((2, height, width), np.float32)
    rows, columns = (_bands(side) for side in (height, width))
    for row in rows:
        for column in columns:
            window = np.outer(row, column)
            centre = complex(column.argmax(), row.argmax())
            total += window * _piece(greys[rng.choice(len(greys))], centre, (width, height), rng)
            weight += window
    return np.rint(total / weight).astype(np.uint8)


def _bands(length: int) -> np.ndarray:
    """Overlapping windows along a side, which fade into each other so that the seams are not edges."""
    distance = (np.arange(length) + 0.5) / length * TILES - np.arange(TILES)[:, None] - 0.5
    return (np.exp(-((distance / 0.5) ** 6)) * (1 - 0.01 * abs(distance))).astype(np.float32)


def _piece(grey: np.ndarray, centre: complex, size: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    x, y, width, height = cv2.boundingRect(picture_hull(grey).astype(np.int32))
    step = np.sqrt(width * height / (size[0] * size[1])) * rng.uniform(0.6, 1.5) * 1j ** rng.integers(4)
    start = complex(*rng.uniform(0.15, 0.85, 2) * [width, height]) - step * centre
    return resampled(grey[y : y + height, x : x + width], start, step, size, cv2.BORDER_REFLECT)
