"""Elastic matching of an outline to a reference. Places are shares of length; on a closed curve they rise past 1."""

from typing import NamedTuple

import numpy as np

from kernels.warping import FEATURES, FINENESS, LONGEST_STEP, describe, warp
from vision.curves.alignment import normalised
from vision.curves.preparation import even_places, resample
from vision.grammar.views import View

WEIGHTS = np.array([1.5] * 2 + [0.7] * 2 + [0.5] * (FEATURES - 4), np.float32)[:, None]
STIFFNESS = 0.15
RUN_UP = 1 / 8  # A closed curve is matched for this much more than a lap at each end, so that no start is fixed.


class Match(NamedTuple):
    cost: float
    places: np.ndarray  # On the view, for each of the reference's even places.
    misfit: np.ndarray  # At each of them.


class Reference:
    """An outline prepared for others to be matched to it, at `count` even places."""

    def __init__(self, z: np.ndarray, count: int, closed: bool) -> None:
        self.closed = closed
        self.z = normalised(resample(z, count, closed)) * count**0.5
        self.places = even_places(count, closed)
        self._margin = round(RUN_UP * count) * closed
        self._laps, self._visits = np.divmod(np.arange(-self._margin, count + self._margin), count)
        self._steps = FINENESS * (count - (not closed))
        self._fine = even_places(self._steps + (not closed), closed)
        self._features = np.ascontiguousarray(_features(self.z, closed)[:, self._visits])

    def match(self, view: View, guess: np.ndarray, slack: float) -> Match:
        """The best match within `slack` of a guess at each of the reference's places."""
        turn = np.vdot(view.at(guess), self.z)
        features = _features(view.at(self._fine) * np.exp(1j * np.angle(turn)), self.closed)
        reach = max(round(slack * self._steps), LONGEST_STEP)
        centres = np.rint((guess[self._visits] + self._laps) * self._steps).astype(np.int64)
        # Windows must not part by more than a step can cover.
        ramp = np.arange(len(centres)) * (LONGEST_STEP - 1)
        centres = np.minimum.accumulate(centres - ramp) + ramp
        columns = np.arange(centres[0] - reach, centres[-1] + reach + 1)
        other = features.take(columns, axis=1, mode="wrap" if self.closed else "clip")
        if not self.closed:
            other[0, (columns < 0) | (columns > self._steps)] = 1e3
        totals, path = np.empty((len(centres), 2 * reach + 1), np.float32), np.empty(len(centres), np.int64)
        cost = warp(self._features, other, centres - centres[0], STIFFNESS, totals, path) / len(path)
        lap = slice(self._margin, len(path) - self._margin)
        places = columns[path[lap]] / self._steps
        if not self.closed:
            places[0], places[-1] = 0, 1
        misfit = ((other[:, path[lap]] - self._features[:, lap]) ** 2).sum(axis=0)
        return Match(cost, np.clip(places, places[0], places[0] + 1), misfit)

    def rigid_guesses(self, view: View, count: int) -> list[np.ndarray]:
        """The likeliest guesses that stretch nothing."""
        if not self.closed:
            return [self.places]
        own = np.fft.fft(_as_complex(self._features[:, self._margin : -self._margin]))
        agreement = np.fft.ifft(np.fft.fft(_as_complex(_features(view.at(self.places), True))) * own.conj())
        fit = abs(agreement[:2].sum(axis=0)) + agreement[2:].real.sum(axis=0)
        peaks = np.flatnonzero((fit >= np.roll(fit, 1)) & (fit >= np.roll(fit, -1)))
        best = peaks[np.argsort(-fit[peaks].round(3), kind="stable")[:count]]
        return [self.places + self.places[shift] for shift in best]


def _features(z: np.ndarray, closed: bool) -> np.ndarray:
    features = np.empty((FEATURES, len(z)), np.float32)
    describe(z, closed, features)
    features *= WEIGHTS
    return features


def _as_complex(features: np.ndarray) -> np.ndarray:
    return features[::2] + 1j * features[1::2]


def through(at: np.ndarray, sources: np.ndarray, targets: np.ndarray, closed: bool) -> np.ndarray:
    """The rising map that takes places `sources` to `targets`, at other places. Both rise, within one lap."""
    if not closed:
        return np.interp(at, sources, targets)
    laps = np.floor(at - sources[0])
    return np.interp(at - laps, np.append(sources, sources[0] + 1), np.append(targets, targets[0] + 1)) + laps


def guess_from_pairs(at: np.ndarray, sources: np.ndarray, targets: np.ndarray, closed: bool) -> np.ndarray:
    """The same for pairs in any order, which may disagree: one that would turn back is held still."""
    order = np.argsort(sources)
    sources, targets = sources[order], targets[order]
    if not closed:
        return np.interp(at, np.r_[0, sources, 1], np.r_[0, np.maximum.accumulate(targets), 1])
    offset = np.angle(np.exp(2j * np.pi * (targets - sources)).sum()) / (2 * np.pi)
    targets = np.maximum.accumulate(sources + offset + (targets - sources - offset + 0.5) % 1 - 0.5)
    return through(at, sources, np.minimum(targets, targets[0] + 1), True)
