"""The classifier's training curves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.geometry.outline import Outline


class TrainingSet(NamedTuple):
    outlines: Sequence[Outline]
    truth: np.ndarray  # The index of each one's label.

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.truth)

    @property
    def testable(self) -> np.ndarray:
        """The indices of the curves that can be held out, since their label has another."""
        return np.flatnonzero(self.counts[self.truth] > 1)

    def spread_sample(self, count: int) -> np.ndarray:
        """Up to `count` curves, shared among the labels as equally as they allow."""
        order = np.random.default_rng(0).permutation(len(self.truth))
        return order[np.argsort(ranks_within(self.truth[order]), kind="stable")[:count]]


def ranks_within(truth: np.ndarray) -> np.ndarray:
    """For each curve, how many of its label come before it."""
    order = np.argsort(truth, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(truth)) - np.searchsorted(truth[order], truth[order])
    return ranks
