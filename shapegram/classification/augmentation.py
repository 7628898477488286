"""Copies of a training curve that keep its label: bent a little, or as other people would have digitised it."""

import cv2
import numpy as np

from shapegram.classification.training_set import TrainingSet
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import Outline
from shapegram.geometry.polygons import filled
from shapegram.kernels.rings import resample

VERTICES = (40, 200)
PIXELS = (70, 300)


def natural_bend(examples: TrainingSet) -> float:
    """How much to bend copies: half the usual spread of elongation within a label. More would blur subtle labels."""
    centred = [(z := outline.resampled(64)) - z.mean() for outline in examples.outlines]
    elongation = np.array([abs(z @ z) / np.vdot(z, z).real for z in centred])
    labels = np.flatnonzero(examples.counts > 1)
    return float(np.median([elongation[examples.truth == label].std(ddof=1) for label in labels])) / 2


def bent(outline: Outline, rng: np.random.Generator, bend: float) -> np.ndarray:
    """The curve under a small quadratic map of the plane: a stretch, a taper and a bow."""
    z = outline.z
    stretch, taper, bow = bend * (rng.standard_normal(3) + 1j * rng.standard_normal(3))
    return z + stretch * z.conj() + (taper * z + bow * z.conj()) * z / 2


def as_polygon(outline: Outline, rng: np.random.Generator) -> np.ndarray:
    """The curve at a few even points, as from a digitising tablet."""
    count = _log_uniform(VERTICES, rng)
    return outline.at((np.arange(count) + rng.random()) / count) if outline.closed else outline.resampled(count)


def as_pixels(outline: Outline, rng: np.random.Generator) -> np.ndarray:
    """The curve as it would be traced from a small picture, at a random angle."""
    return traced(outline.z * np.exp(2j * np.pi * rng.random()), _log_uniform(PIXELS, rng), outline.closed)


def traced(z: np.ndarray, side: int, closed: bool) -> np.ndarray:
    """The pixels along a curve that is drawn `side` pixels across."""
    z = z - complex(z.real.min(), z.imag.min())
    z = z * side / as_pairs(z).max() + 2 + 2j
    if not closed:
        return resample(z, 2 * side, False).round()
    borders, _ = cv2.findContours(filled(z, (side + 5, side + 5)), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(borders, key=len)[::-1, 0] @ np.array([1, 1j])  # OpenCV traces from y towards x.


def _log_uniform(bounds: tuple[int, int], rng: np.random.Generator) -> int:
    return round(np.exp(rng.uniform(*np.log(bounds))))
