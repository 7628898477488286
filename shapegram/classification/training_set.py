"""The classifier's training curves."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical
from shapegram.shapes.folds import groups_of, kept_together


class TrainingSet(NamedTuple):
    outlines: Sequence[Outline]
    truth: np.ndarray  # The index of each one's label.
    folds: np.ndarray  # Curves with one number are left out together.
    sizes: np.ndarray  # The logarithm of each one's real size, or NaN if it has no scale.
    confined: np.ndarray  # For each label, whether all its curves are in one group, which cannot be left out whole.

    @classmethod
    def of(cls, curves: Sequence[Curve], truth: np.ndarray) -> Self:
        outlines = [canonical(curve) for curve in curves]
        groups = groups_of(curves)
        folds = kept_together(curves, outlines, groups)
        if (confined := _spans(truth, folds) == 1).any():
            # Such a label's curves are left out one by one, so that its typicality and weights can still be fitted.
            groups = [None if confined[label] else group for label, group in zip(truth, groups, strict=True)]
            folds = kept_together(curves, outlines, groups)
        sizes = np.array([log_size(outline, curve.scale) for outline, curve in zip(outlines, curves, strict=True)])
        return cls(outlines, truth, folds, sizes, confined)

    @property
    def counts(self) -> np.ndarray:
        return np.bincount(self.truth)

    @property
    def testable(self) -> np.ndarray:
        """The indices of the curves that can be held out, since their label has one in another fold."""
        return np.flatnonzero(_spans(self.truth, self.folds)[self.truth] > 1)

    @property
    def unscaled_labels(self) -> np.ndarray:
        """Those with no curve that has a scale."""
        return np.flatnonzero(np.bincount(self.truth, np.isfinite(self.sizes)) == 0)

    def spread_sample(self, count: int) -> np.ndarray:
        """Up to `count` curves, shared among the labels as equally as they allow."""
        order = np.random.default_rng(0).permutation(len(self.truth))
        return order[np.argsort(ranks_within(self.truth[order]), kind="stable")[:count]]


def log_size(outline: Outline, scale: float | None) -> float:
    return math.log(outline.size) + math.log(scale) if scale else math.nan


def _spans(truth: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """How many folds each label has curves in."""
    return np.bincount(np.unique(np.c_[truth, folds], axis=0)[:, 0])


def ranks_within(truth: np.ndarray) -> np.ndarray:
    """For each curve, how many of its label come before it."""
    order = np.argsort(truth, kind="stable")
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(truth)) - np.searchsorted(truth[order], truth[order])
    return ranks
