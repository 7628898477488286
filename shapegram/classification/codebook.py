"""A curve as a vector of features: how near it comes to each of many typical fragments, and its statistics."""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from shapegram.classification.copies import bent
from shapegram.classification.views import SCALES, STATISTICS, fragments_of, ring_of, statistics_of
from shapegram.curves.preparation import Outline
from shapegram.kernels.fragments import HALF, SIZE
from shapegram.kernels.nearest_words import nearest

WORDS = 160
FEATURES = len(SCALES) * WORDS + STATISTICS
SAMPLED_CURVES = 200
LEAST_COPIES = 30
BEND = 0.08
SAMPLED_FRAGMENTS = 2000
NEIGHBOURHOOD = 100
PLACES = SCALES[:, 3].copy()


class Codebook(NamedTuple):
    metrics: np.ndarray  # (views, SIZE, SIZE)
    words: np.ndarray  # (views, SIZE, WORDS)

    def measure(self, ring: np.ndarray) -> np.ndarray:
        """The raw features of a ring and of its mirror image, with shape (2, FEATURES)."""
        measures = np.empty((2, FEATURES), np.float32)
        measures[:, :-STATISTICS] = nearest(fragments_of(ring), PLACES, self.metrics, self.words).reshape(2, -1)
        measures[:, -STATISTICS:] = statistics_of(ring)
        return measures


def learn_codebook(outlines: Sequence[Outline]) -> Codebook:
    """Words drawn from bent copies of the outlines, so that a training curve matches them no better than a new one."""
    rng = np.random.default_rng(0)
    sources = islice(cycle(outlines), max(len(outlines), LEAST_COPIES))
    fragments = np.array([fragments_of(ring_of(bent(source, rng, BEND), source.closed)).T for source in sources])
    metrics, words = [], []
    for view in np.split(fragments, np.cumsum(PLACES)[:-1], axis=1):
        pool = view.reshape(-1, SIZE)
        sample = pool[rng.integers(len(pool), size=SAMPLED_FRAGMENTS)]
        metrics.append(_half_whitening(sample))
        words.append(_blended_words(sample @ metrics[-1].T).T)
    return Codebook(np.array(metrics, np.float32), np.array(words, np.float32))


def _half_whitening(sample: np.ndarray) -> np.ndarray:
    """A metric in which the small ways that fragments vary count for more, and which commutes with the mirror."""
    metric = np.zeros((SIZE, SIZE))
    kept, negated = sample[:, :HALF] - sample[:, :HALF].mean(axis=0), sample[:, HALF:]
    for at, part in ((0, kept), (HALF, negated)):
        variances, axes = np.linalg.eigh(part.T.astype(float) @ part)
        metric[at : at + HALF, at : at + HALF] = (axes * (variances / (variances[-1] + 1e-9) + 0.01) ** -0.25).T
    return metric


def _blended_words(sample: np.ndarray) -> np.ndarray:
    """Each word lies between two like fragments, since bending hardly changes the shortest ones."""
    seeds, others = sample[:WORDS], sample[-NEIGHBOURHOOD:]
    return (seeds + others[np.argmin((others**2).sum(axis=1) / 2 - seeds @ others.T, axis=1)]) / 2
