"""What sticks out of one closed outline, by the cues that people use (§5.6.2), and its measures.

A part begins at concavities (Hoffman and Richards' minima rule), and is taken off by a short cut (Singh, Seyranian and
Hoffman's short-cut rule).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from shapegram.geometry.outline import Outline
from shapegram.kernels.cuts import CUT, LEAST_DETOUR, best_cover, find_cuts

# Lengths are in roots of the outline's area.
STEP, FEWEST_POINTS, MOST_POINTS = 0.03, 96, 512
MOST_CUTS = 2000
# Each cue is as likely as not at these values.
WIDEST_NECK = 1.8  # The chord over the radius of the body behind it.
LEAST_CONCAVITY = 0.8  # Radians, of both ends together.
LEAST_RELIEF = 0.7  # The height over the chord, helped by the shallower end's concavity.
LEAST_HEIGHT = 0.08
LARGEST_SHARE = 0.3  # Of the area.
DOUBT = 0.25  # A cut that is believed less is worth nothing.
SHARPENING = np.linspace(-1, 1, 17)
SIDES = np.linspace(0, 1, 33)


class Cuts(NamedTuple):
    """The ways to cut something off an outline. `rows` are `kernels.cuts.CUT`, on a ring of so many `points`."""

    rows: np.ndarray
    points: int
    belief: np.ndarray  # From 0 to 1, on this outline's evidence alone.

    @property
    def spans(self) -> np.ndarray:
        """The place where each starts, and its share of the outline."""
        return np.column_stack([self.rows["start"], self.rows["end"] - self.rows["start"]]) / self.points

    @property
    def forms(self) -> np.ndarray:
        """The logarithms of each one's share of the area and of its slenderness, which is length over width."""
        return np.log(np.column_stack([self.rows["area"], self.rows["arc"] ** 2 / (4 * self.rows["area"])]))

    def best(self, belief: np.ndarray) -> np.ndarray:
        """The indices of the best set that do not overlap. A part counts by the root of its extra length."""
        values = (belief - DOUBT) * np.sqrt(self.rows["arc"] - LEAST_DETOUR * self.rows["chord"])
        return best_cover(self.rows["start"].copy(), self.rows["end"].copy(), values, self.points)


def cuts_of(outline: Outline) -> Cuts:
    sides = np.diff(outline.ring)
    root = np.sqrt(max(np.vdot(outline.ring[:-1], sides).imag / 2, 1e-9))
    points = int(min(max(abs(sides).sum() / root / STEP, FEWEST_POINTS), MOST_POINTS))
    rows = np.empty(MOST_CUTS, CUT)
    rows = rows[: find_cuts(outline.resampled(points) / root, rows)].copy()
    shallower = rows["shallower"].clip(-0.3, 1)
    cues = [
        4 * (WIDEST_NECK - rows["chord"] / (rows["body"] + 1e-9)),
        3 * (rows["deeper"] + shallower - LEAST_CONCAVITY),
        8 * (rows["height"] / rows["chord"] + 0.8 * shallower - LEAST_RELIEF),
        4 * np.log(rows["height"] / LEAST_HEIGHT),
        4 * np.log(LARGEST_SHARE / rows["area"]),
    ]
    return Cuts(rows, points, expit(cues).prod(axis=0))


def sharpened(outline: Outline, places: np.ndarray, step: float, *, convex: bool = False) -> np.ndarray:
    """Each place moved to the notch, or the `convex` corner, within a `step` of it, if there is one."""
    near = places[:, None] + step * SHARPENING
    z = outline.at(near)
    chord = z[:, -1:] - z[:, :1]
    depth = ((z - z[:, :1]) * chord.conj()).imag / (abs(chord) ** 2 + 1e-30) * (-1 if convex else 1)
    return np.where(depth.max(axis=1) > 0.05, places + step * SHARPENING[depth.argmax(axis=1)], places)


def measures(outline: Outline, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The area, length and width of what each cut takes off, in the curve's own units, with shape (cuts, 3).

    The midline joins points that are equally far along the two sides. The length is along it, and the width is the
    greatest across it.
    """
    swept = np.append(0, np.cumsum((outline.ring[:-1].conj() * outline.ring[1:]).imag / 2))
    places = starts[:, None] + (ends - starts)[:, None] * SIDES
    z, laps = outline.at(places), np.floor(places[:, [0, -1]])
    before, after = (np.interp(places[:, [0, -1]] - laps, outline.along, swept) + laps * swept[-1]).T
    area = after - before + (z[:, -1].conj() * z[:, 0]).imag / 2
    there, back = z[:, : len(SIDES) // 2 + 1], z[:, : len(SIDES) // 2 - 1 : -1]
    steps = np.diff(there + back) / 2
    across = ((there - back)[:, :-1] * steps.conj()).imag / (abs(steps) + 1e-9)
    size = outline.size
    return np.column_stack([abs(area) * size**2, abs(steps).sum(axis=1) * size, abs(across).max(axis=1) * size])
