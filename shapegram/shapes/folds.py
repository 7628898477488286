"""Which curves cross-validation must leave out together: those of one group, and copies of one another."""

from collections.abc import Hashable, Sequence

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline

DECIMALS = 5


def groups_of(curves: Sequence[Curve]) -> list[str | None]:
    """A group that holds all the curves cannot be left out, and counts as none."""
    groups = [curve.group for curve in curves]
    return groups if len(set(groups)) > 1 else [None] * len(curves)


def kept_together(curves: Sequence[Curve], outlines: Sequence[Outline], groups: Sequence[str | None]) -> np.ndarray:
    """A number for each curve, in order of first appearance, that it shares with its group and its copies."""
    joined, firsts = DisjointSet(range(len(curves))), dict[Hashable, int]()
    for index, (curve, outline, group) in enumerate(zip(curves, outlines, groups, strict=True)):
        joined.merge(index, firsts.setdefault(_fingerprint(outline, curve.scale), index))
        if group is not None:
            joined.merge(index, firsts.setdefault(group, index))
    numbers: dict[int, int] = {}
    return np.array([numbers.setdefault(joined[index], len(numbers)) for index in range(len(curves))])


def dealt(together: np.ndarray, most: int) -> list[list[int]]:
    """The curves of up to `most` folds of about one size, which split no number of `together`.

    They are runs of curves, as files tend to list like specimens together.
    """
    sizes = np.bincount(together)
    folds = ((np.cumsum(sizes) - sizes / 2) * most / len(together)).astype(int)[together]
    return [np.flatnonzero(folds == fold).tolist() for fold in np.unique(folds)]


def _fingerprint(outline: Outline, scale: float | None) -> Hashable:
    """What a copy keeps when it is moved, turned, mirrored or started elsewhere. Real size counts, if it is known."""
    lengths = np.sort(abs(outline.z)), np.sort(abs(np.diff(outline.ring)))
    return hash(np.concatenate(lengths).round(DECIMALS).tobytes()), scale and f"{scale * outline.size:.{DECIMALS}e}"
