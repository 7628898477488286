"""The levels of a closed outline that are finer than the chart's, where teeth and scallops are.

A midpoint at these levels is not independent of the others: one specimen is rough all round, and another smooth.
So each level is summed up by how far its midpoints stray and to which side, and a label has a Student distribution of
those statistics. The cost is linear in the points.
"""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.arrays import thinned
from shapegram.geometry.outline import Outline

POINTS = 1024
REACHES = (16, 8, 4, 2)  # From a midpoint to its ends, coarsest first.
PER_LEVEL = 3
STATISTICS = len(REACHES) * PER_LEVEL
QUANTILES = [round(POINTS * share) for share in (0.3, 0.5, 0.75)]
SMOOTH = 0.002  # An offset that is as good as none.
STAIRCASE = 3  # A trace of whole pixels resolves this many times less than its vertices suggest.
PRIOR_CURVES = 6
PRIOR_COVARIANCE = 0.1**2 * (0.6 * np.eye(STATISTICS) + 0.4)
FREEDOM = 8
WEIGHT = 2.0  # Beside the chart's score, which counts its correlated triangles as independent.
MAX_ROWS = 200


class Margin(NamedTuple):
    statistics: np.ndarray
    levels: int  # How many the curve resolves. The rest would show how it was digitised.


def fine_offsets(z: np.ndarray, reaches: tuple[int, ...]) -> np.ndarray:
    """How far each even point of a ring stands off its chord, beyond its neighbours, with shape (reaches, points)."""
    before, after, rows = _neighbours(len(z), reaches)
    chords = z[after] - z[before]
    heights = ((z - z[before]) * chords.conj()).imag / (abs(chords) + 1e-12)
    heights /= 2 * abs(np.diff(z)).mean() * np.array(reaches)[:, None]
    return heights - (heights[rows, before] + heights[rows, after]) / 2


@functools.cache
def _neighbours(count: int, reaches: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    at, steps = np.arange(count), np.array(reaches)[:, None]
    return (at - steps) % count, (at + steps) % count, np.arange(len(reaches))[:, None]


def margin_of(outline: Outline) -> Margin:
    offsets = fine_offsets(outline.resampled(POINTS), REACHES)
    low, middle, high = np.sort(abs(offsets))[:, QUANTILES].T
    skew = 5 * np.tanh(offsets / (middle[:, None] + SMOOTH / 10)).mean(axis=1)
    statistics = np.column_stack([np.log(low + SMOOTH), np.log(high + SMOOTH), skew]).ravel()
    return Margin(statistics, _resolved_levels(outline))


def _resolved_levels(outline: Outline) -> int:
    sides, spacing = np.diff(outline.ring), np.diff(outline.along)
    turns = np.angle(sides[1:] * sides[:-1].conj()) / (np.pi / 4)
    is_staircase = np.mean(abs(turns - turns.round()) < 1e-3) > 0.9
    usual = float(spacing @ spacing) * (STAIRCASE if is_staircase else 1)
    return sum(usual <= reach / POINTS for reach in REACHES)


class MarginModel:
    def __init__(self, rows: np.ndarray) -> None:
        """`rows` are the training curves' statistics, at the levels that most of them resolve."""
        self.rows, self.levels = rows, rows.shape[1] // PER_LEVEL
        self._students: dict[int, tuple[np.ndarray, np.ndarray, float]] = {}

    @classmethod
    def of(cls, outlines: Sequence[Outline]) -> "MarginModel":
        margins = [margin_of(outline) for outline in thinned(list(outlines), MAX_ROWS)]
        levels = int(np.median([margin.levels for margin in margins]))
        rows = [margin.statistics[: levels * PER_LEVEL] for margin in margins if margin.levels >= levels]
        return cls(np.array(rows, np.float32))

    def without(self, margin: Margin) -> "MarginModel":
        """The model as it would be without a training curve."""
        others = self.rows[(self.rows != margin.statistics[: self.rows.shape[1]].astype(np.float32)).any(axis=1)]
        return MarginModel(others) if len(others) else self

    def log_density(self, margin: Margin, levels: int) -> float:
        """Of the coarsest `levels`, up to a constant."""
        if levels not in self._students:
            self._students[levels] = _student(self.rows[:, : levels * PER_LEVEL].astype(float))
        mean, precision, log_volume = self._students[levels]
        apart = margin.statistics[: len(mean)] - mean
        return -log_volume - (FREEDOM + len(mean)) / 2 * float(np.log1p(apart @ precision @ apart / FREEDOM))


def _student(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    (count, size), centred = rows.shape, rows - rows.mean(axis=0)
    scatter = centred.T @ centred + PRIOR_CURVES * PRIOR_COVARIANCE[:size, :size]
    covariance = scatter / (count + PRIOR_CURVES - 1) * (1 + 1 / count)
    return rows.mean(axis=0), np.linalg.inv(covariance), float(np.linalg.slogdet(covariance)[1] / 2)


def margin_scores(models: Sequence[MarginModel | None], outline: Outline) -> np.ndarray:
    """What each label's fine levels add to its score. Only levels that the curve and every label resolve count."""
    levels = min(model.levels if model else 0 for model in models)
    if not levels or not (margin := margin_of(outline)).levels:
        return np.zeros(len(models))
    return WEIGHT * np.array([model.log_density(margin, min(levels, margin.levels)) for model in models if model])
