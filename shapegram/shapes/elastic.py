"""Elastic matching of an outline to a reference. Places are shares of length; on a closed curve they rise past 1."""

from typing import NamedTuple

import numpy as np

from shapegram.geometry.procrustes import preshapes, rotation
from shapegram.geometry.resampling import even_places
from shapegram.grammar.views import View
from shapegram.kernels.rings import resample
from shapegram.kernels.warping import FEATURES, FINENESS, LONGEST_STEP, describe, make_rising, map_places, warp

RUN_UP = 1 / 8  # A closed curve is matched for this much more than a lap at each end, so that no start is fixed.

RIGID = 0.05  # A match that costs more is of shapes in different poses.
# Position and direction, which are the first four features, lose more trust than bends do.
DISTRUST = np.where(np.arange(FEATURES) < 4, 1.5, 1).astype(np.float32)[:, None]


class Match(NamedTuple):
    cost: float
    places: np.ndarray  # On the view, for each of the reference's even places.
    misfit: np.ndarray  # At each of them.


class Reference:
    """An outline prepared for others to be matched to it, at `count` even places."""

    def __init__(self, z: np.ndarray, count: int, closed: bool) -> None:
        self.closed = closed
        self.z = preshapes(resample(z, count, closed)) * count**0.5
        self.places = even_places(count, closed)
        self._margin = round(RUN_UP * count) * closed
        self._steps = FINENESS * (count - (not closed))
        self._fine = even_places(self._steps + (not closed), closed)
        visits = np.arange(-self._margin, count + self._margin)
        self._features = _features(self.z, closed).take(visits, axis=1, mode="wrap")

    def match(self, view: View, guess: np.ndarray, slack: float, trust: np.ndarray | None = None) -> Match:
        """The best match within `slack` of a guess at each of the reference's places. `trust` weighs the features."""
        turn = rotation(view.at(guess), self.z)
        features, found = _features(view.at(self._fine) * turn, self.closed), np.empty((2, len(self.places)))
        own, features = (self._features, features) if trust is None else (self._features * trust, features * trust)
        cost = warp(own, features, guess, max(round(slack * self._steps), LONGEST_STEP), found)
        return Match(cost, *found)

    def jointed_match(self, view: View, guess: np.ndarray, slack: float) -> Match:
        """As `match`, for a shape whose limbs may have moved. That changes positions and directions, but not lengths.

        So where the features disagree even at their best match, they count for less, and even spacing for more.
        """
        first = self.match(view, guess, slack)
        if first.cost < RIGID:
            return first
        even = self.places + (np.median(first.places - self.places) if self.closed else 0)
        trust = np.float32(np.sqrt(RIGID / first.cost)) ** DISTRUST
        return self.match(view, even, slack, trust)._replace(misfit=first.misfit)

    def rigid_guesses(self, view: View, count: int) -> list[np.ndarray]:
        """Up to `count` correspondences that only shift the start, best first."""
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
    return features


def _as_complex(features: np.ndarray) -> np.ndarray:
    return features[::2] + 1j * features[1::2]


def guess_from_pairs(at: np.ndarray, sources: np.ndarray, targets: np.ndarray, closed: bool) -> np.ndarray:
    """Interpolate the places `at` through pairs of matching places, which may be unordered or contradictory."""
    if not closed:
        sources, targets = np.concatenate([[0], sources, [1]]), np.concatenate([[0], targets, [1]])
    order = sources.argsort(kind="stable")
    sources, targets = sources[order], targets[order]
    make_rising(sources, targets, closed)
    return map_places(at, sources, targets, closed)


def pinned(positions: np.ndarray, places: np.ndarray, at: np.ndarray, marked: np.ndarray, closed: bool) -> np.ndarray:
    """A curve's `places` at the `positions`, stretched so that the positions `at` lie on the places `marked`."""
    reached = map_places(marked, places, positions, closed)
    return map_places(guess_from_pairs(positions, at, reached, closed), positions, places, closed)


def disorder(sources: np.ndarray, targets: np.ndarray, closed: bool) -> int:
    """How many landmarks are out of order on the target, when they are taken in the source's order."""
    ordered = targets[np.argsort(sources)]
    return int((np.diff(ordered, append=ordered[: int(closed)]) < 0).sum())
