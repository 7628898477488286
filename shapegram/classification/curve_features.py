"""A curve as a vector of features.

Most are distances from its fragments, which are chains of chords at many scales, to the words of a codebook. The rest
are statistics of its triangles.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import cv2
import numpy as np

from shapegram.classification.augmentation import bent
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import Outline
from shapegram.kernels.fragments import HALF, SIZE, describe, disc_widths
from shapegram.kernels.nearest_words import nearest
from shapegram.kernels.rings import even_ring, ring_triangles

POINTS = 512
WIDTH_POINTS = 128
PLAIN, UNSTRETCHED, HULL = range(3)


class FragmentScale(NamedTuple):
    """Fragments at `places` round one ring, each of `pieces` chords that are `step` points long."""

    ring: int
    pieces: int
    step: int
    places: int


SCALES = np.array(
    [
        *(FragmentScale(PLAIN, 8, step, 256) for step in (1, 2)),
        *(FragmentScale(PLAIN, 8, step, 128) for step in (3, 4, 8, 16, 32, 50)),
        *(FragmentScale(PLAIN, 6, step, 128) for step in (6, 12, 24, 48)),
        *(FragmentScale(PLAIN, 4, step, 128) for step in (8, 24, 64)),
        *(FragmentScale(UNSTRETCHED, 6, step, 128) for step in (10, 20, 42)),
        *(FragmentScale(HULL, 6, step, 64) for step in (16, 42)),
    ]
)
_REACHES = 2 ** np.arange(8)
_QUANTILES = np.linspace(0, POINTS - 1, 9).round().astype(int)
_HARMONICS = 8
_WAVES = np.exp(2j * np.pi * np.outer(range(POINTS), range(1, _HARMONICS + 1)) / POINTS).astype(np.complex64) / POINTS
STATISTICS = len(_REACHES) * (3 * len(_QUANTILES) + _HARMONICS)


WORDS = 160
FEATURES = len(SCALES) * WORDS + STATISTICS
SAMPLED_CURVES = 200
LEAST_COPIES = 30
BEND = 0.08
SAMPLED_FRAGMENTS = 2000
NEIGHBOURHOOD = 100
PLACES_PER_SCALE = SCALES[:, 3].copy()

SOFTENING = 0.3
LEAST_SPREAD = 1e-3
MOST_DEVIATIONS = 4.0
STATISTICS_WEIGHT = 1.6

_WEIGHTS = np.r_[np.ones(FEATURES - STATISTICS), np.full(STATISTICS, STATISTICS_WEIGHT)]
_WEIGHTS = (_WEIGHTS / np.linalg.norm(_WEIGHTS)).astype(np.float32)


def ring_of(z: np.ndarray, closed: bool) -> np.ndarray:
    """POINTS even points, centred and of unit size. An open curve is run there and back, so it has no direction."""
    fine = even_ring(z if closed else np.concatenate([z, z[-2:0:-1]]), 4 * POINTS)
    # Smoothing first keeps a staircase of pixels from counting as length.
    blurred = cv2.blur(as_pairs(np.concatenate([fine[-3:], fine, fine[:3]]))[None], (7, 1))[0, 3:-3]
    return even_ring(blurred.view(complex)[:, 0], POINTS)


def fragments_of(ring: np.ndarray) -> np.ndarray:
    """The descriptors of a ring's fragments at all the SCALES, one scale after another."""
    return describe(np.array([ring, _unstretched(ring), _hull(ring)]), disc_widths(ring, WIDTH_POINTS), SCALES)


def statistics_of(ring: np.ndarray) -> np.ndarray:
    """Quantiles and harmonics of the triangles (i − d, i, i + d) for each reach d. A mirror image has the same."""
    shapes = ring_triangles(ring, _REACHES)
    return np.concatenate([np.sort(shapes)[..., _QUANTILES], abs(shapes[1] @ _WAVES)], axis=None)


def _unstretched(ring: np.ndarray) -> np.ndarray:
    """The ring under the affine map that spreads it equally in every direction."""
    stretch = 0.98 * (ring @ ring) / POINTS  # Short of 1, which would flatten a straight line to a point.
    return even_ring(ring - stretch / (1 + np.sqrt(1 - abs(stretch) ** 2)) * ring.conj(), POINTS)


def _hull(ring: np.ndarray) -> np.ndarray:
    """The convex hull, which cracks and notches leave alone. It starts at its farthest corner."""
    corners = ring[cv2.convexHull(as_pairs(ring).astype(np.float32), returnPoints=False).ravel().astype(int)]
    first = abs(corners).argmax()
    return even_ring(np.concatenate([corners[first:], corners[:first]]), POINTS)


class Codebook(NamedTuple):
    """Typical fragments, called words, at each scale, and the metric in which fragments are compared with them."""

    metrics: np.ndarray  # (scales, SIZE, SIZE)
    words: np.ndarray  # (scales, SIZE, WORDS)

    def measure(self, ring: np.ndarray) -> np.ndarray:
        """The raw features of a ring and of its mirror image, with shape (2, FEATURES)."""
        measures = np.empty((2, FEATURES), np.float32)
        measures[:, :-STATISTICS] = nearest(fragments_of(ring), PLACES_PER_SCALE, self.metrics, self.words).reshape(
            2, -1
        )
        measures[:, -STATISTICS:] = statistics_of(ring)
        return measures


def learn_codebook(outlines: Sequence[Outline]) -> Codebook:
    """Draw the words from bent copies of the outlines, so that training curves match them no better than new ones."""
    rng = np.random.default_rng(0)
    sources = islice(cycle(outlines), max(len(outlines), LEAST_COPIES))
    fragments = np.array([fragments_of(ring_of(bent(source, rng, BEND), source.closed)).T for source in sources])
    metrics, words = [], []
    for scale in np.split(fragments, np.cumsum(PLACES_PER_SCALE)[:-1], axis=1):
        pool = scale.reshape(-1, SIZE)
        sample = pool[rng.integers(len(pool), size=SAMPLED_FRAGMENTS)]
        metrics.append(_half_whitening(sample))
        words.append(_blended_words(sample @ metrics[-1].T).T)
    return Codebook(np.array(metrics, np.float32), np.array(words, np.float32))


def _half_whitening(sample: np.ndarray) -> np.ndarray:
    """A metric halfway to whitening, so that fragments' small variations count. It commutes with mirroring."""
    metric = np.zeros((SIZE, SIZE))
    kept, negated = sample[:, :HALF] - sample[:, :HALF].mean(axis=0), sample[:, HALF:]
    for at, part in ((0, kept), (HALF, negated)):
        variances, axes = np.linalg.eigh(part.T.astype(float) @ part)
        metric[at : at + HALF, at : at + HALF] = (axes * (variances / (variances[-1] + 1e-9) + 0.01) ** -0.25).T
    return metric


def _blended_words(sample: np.ndarray) -> np.ndarray:
    """Words that each average two similar fragments, since bending alone hardly changes the shortest ones."""
    seeds, others = sample[:WORDS], sample[-NEIGHBOURHOOD:]
    return (seeds + others[np.argmin((others**2).sum(axis=1) / 2 - seeds @ others.T, axis=1)]) / 2


class Scaling(NamedTuple):
    """What brings raw measures to features of one common scale."""

    offset: np.ndarray  # Added to each distance before its logarithm is taken.
    mean: np.ndarray
    spread: np.ndarray

    def features(self, measures: np.ndarray, handed: bool) -> np.ndarray:
        """Measures of shape (..., 2, FEATURES) as features of shape (..., FEATURES), of about unit length."""
        standard = (_logged(measures, self.offset, handed) - self.mean) / self.spread
        return standard.clip(-MOST_DEVIATIONS, MOST_DEVIATIONS) * _WEIGHTS


def learn_scaling(measures: np.ndarray, handed: bool) -> Scaling:
    offset = SOFTENING * measures[..., :-STATISTICS].mean(axis=(0, 1)) + np.float32(LEAST_SPREAD)
    values = _logged(measures, offset, handed)
    return Scaling(offset, values.mean(axis=0), values.std(axis=0) + np.float32(LEAST_SPREAD))


def _logged(measures: np.ndarray, offset: np.ndarray, handed: bool) -> np.ndarray:
    """The measures with the logarithms of their distances, since a close match says much more than a fair one.

    Unless `handed`, a distance is the geometric mean of the curve's and its mirror image's.
    """
    values = measures[..., 0, :].copy()
    distances = values[..., :-STATISTICS]
    distances += offset
    if not handed:
        np.sqrt(distances * (measures[..., 1, :-STATISTICS] + offset), out=distances)
    np.log(distances, out=distances)
    return values
