"""From raw measures to features of one common scale."""

from typing import NamedTuple

import numpy as np

from shapegram.classification.codebook import FEATURES
from shapegram.classification.views import STATISTICS

SOFTENING = 0.3
LEAST_SPREAD = 1e-3
LIMIT = 4.0
STATISTICS_WEIGHT = 1.6

_WEIGHTS = np.r_[np.ones(FEATURES - STATISTICS), np.full(STATISTICS, STATISTICS_WEIGHT)]
_WEIGHTS = (_WEIGHTS / np.linalg.norm(_WEIGHTS)).astype(np.float32)


class Scaling(NamedTuple):
    offset: np.ndarray  # Added to each distance before its logarithm is taken.
    mean: np.ndarray
    spread: np.ndarray

    def features(self, measures: np.ndarray, handed: bool) -> np.ndarray:
        """Measures of shape (..., 2, FEATURES) as features of shape (..., FEATURES), of about unit length."""
        standard = (_logged(measures, self.offset, handed) - self.mean) / self.spread
        return standard.clip(-LIMIT, LIMIT) * _WEIGHTS


def learn_scaling(measures: np.ndarray, handed: bool) -> Scaling:
    offset = SOFTENING * measures[..., :-STATISTICS].mean(axis=(0, 1)) + np.float32(LEAST_SPREAD)
    values = _logged(measures, offset, handed)
    return Scaling(offset, values.mean(axis=0), values.std(axis=0) + np.float32(LEAST_SPREAD))


def _logged(measures: np.ndarray, offset: np.ndarray, handed: bool) -> np.ndarray:
    """Distances as logarithms, since a close match says much more than a fair one. Without a hand, the mean of both."""
    values = measures[..., 0, :].copy()
    distances = values[..., :-STATISTICS]
    distances += offset
    if not handed:
        np.sqrt(distances * (measures[..., 1, :-STATISTICS] + offset), out=distances)
    np.log(distances, out=distances)
    return values
