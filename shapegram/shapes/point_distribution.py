"""A label's point distribution model (Cootes and Taylor), and its fit to the part of a curve that is not broken."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, uniform_filter1d

from shapegram.arrays import even_indices
from shapegram.geometry.outline import Outline
from shapegram.geometry.polygons import signed_area, tangents
from shapegram.geometry.procrustes import aligned, mean_shape
from shapegram.geometry.resampling import even_places
from shapegram.grammar.views import View, views_of
from shapegram.kernels.partial_fits import POSE, Placing, Seen, Variation, distinct_poses, fit, screen
from shapegram.kernels.rings import resample
from shapegram.shapes.margins import fine_offsets

SEEN_POINTS = 96
COMPONENTS, SCREENING_MODES = 20, 3
WAVES = np.arange(2, 6)  # Smooth modes beyond those that the examples show.
LEAST_DEVIATION = 0.005  # In radii.
PRIOR_DEVIATION, PRIOR_EXAMPLES = 0.025, 0.3  # What stands in for the examples when they are few.
# First poses lay arcs of the mean and of a few examples on windows of the curve. Lengths are shares of the whole.
ARC_EXAMPLES, ARC_POINTS, ARC_STARTS = 2, 12, even_places(64, True)
ARC_LENGTHS = 0.16, 0.21, 0.27, 0.35, 0.44, 0.56
CLOSED_WINDOWS = np.array([(start, length) for start in even_places(16, True) for length in (0.3, 0.5)])
OPEN_WINDOWS = np.array([(0, 1), (0, 0.7), (0.3, 0.7), (0.15, 0.7), (0, 0.5), (0.5, 0.5)])
SIZES = {True: (0.7, 2.6), False: (0.5, 5.0)}  # Of the whole, in radii of a closed curve and of a fragment.
POSES, FINALISTS = 20, 3
SCREENING, REFINING = np.array([3.0, 3.0]), np.array([3, 2.6, 2.2, 1.8, 1.5, 1.2, 1, 1, 1])
# In nats. A break begins at a convex corner, and has none inside it.
SWITCH, CORNER = 4.9, 4.2
CONVEX_CORNER, CONVEX_BEND, ANY_BEND = 4.2, 1.4, 0.7  # For each radian.
LOSS = 15.0  # For each factor of e by which the whole is larger than what is seen.
TEXTURE = 2.0  # For a point whose roughness is unlike the rest of the curve's.


class PartialFit(NamedTuple):
    score: float
    view: View
    placing: Placing
    pose: np.ndarray


class PointDistribution:
    def __init__(self, outlines: np.ndarray) -> None:
        """From corresponded closed outlines, with shape (examples, points)."""
        count, points = outlines.shape
        self._shapes = aligned(outlines, mean_shape(outlines)) * points**0.5
        mean = self._shapes.mean(axis=0)
        normals, offsets = -1j * tangents(mean, True), (self._shapes - mean).view(float)
        kept = min(COMPONENTS, count // 2)
        _, lengths, axes = np.linalg.svd(offsets, full_matrices=False)
        components = (axes[:kept] * lengths[:kept, None] / max(count - 1, 1) ** 0.5).view(complex)
        rest = ((offsets - offsets @ axes[:kept].T @ axes[:kept]).view(complex) * normals.conj()).real
        prior = PRIOR_EXAMPLES / count * PRIOR_DEVIATION**2
        variances = ((rest**2).sum(axis=0) + prior) / (count - kept - 1 + PRIOR_EXAMPLES / count)
        waves = np.exp(2j * np.pi * WAVES[:, None] * even_places(points, True)) * 3 / (WAVES[:, None] + 1)
        smooth = np.vstack([waves.real, waves.imag]) * normals * variances.mean() ** 0.5
        variances = (gaussian_filter1d(variances, 3, mode="wrap") + variances.mean()) / 2 + LEAST_DEVIATION**2
        self.variation = Variation(mean, np.vstack([components, smooth]).T.copy(), np.sqrt(variances))

    def fit(self, outline: Outline, *, mirrors: bool) -> PartialFit | None:
        """The best fit to any view of a curve that is thought to be broken."""
        views = views_of(outline, even_places(SEEN_POINTS, outline.closed), mirrors=mirrors)
        seen = [_seen(view) for view in views]
        screened = [(*entry, at) for at, view in enumerate(views) for entry in self._screened(view, seen[at])]
        finalists = sorted(screened, key=lambda entry: -entry[0])[:FINALISTS]
        fits = [self._refined(views[at], seen[at], pose) for _, pose, at in finalists]
        return max(fits, key=lambda found: found.score, default=None)

    def uncertainty(self, found: PartialFit) -> np.ndarray:
        """The standard deviation of each fitted point across the outline, given what was seen."""
        outline, (factor, _) = found.placing.outline, found.pose
        inward = (-1j * tangents(outline, True)).conj()[:, None]
        moves = np.column_stack([np.outer(outline - outline.mean(), [1, 1j]), np.tile([1, 1j], (len(outline), 1))])
        rows = (np.column_stack([moves, factor * self.variation.modes]) * inward).real
        variances = (rows * np.linalg.solve(found.placing.precision, rows.T).T).sum(axis=1)
        return np.sqrt(variances + (abs(factor) * self.variation.deviations) ** 2)

    def _screened(self, view: View, seen: Seen) -> Iterable[tuple[float, np.ndarray]]:
        """The score of each first pose after a rough fit, and the pose that it reached."""
        spans = CLOSED_WINDOWS if seen.closed else OPEN_WINDOWS
        windows, window_facts = _unit_rows(view.at(spans[:, :1] + spans[:, 1:] * np.linspace(0, 1, ARC_POINTS)))
        arcs, arc_facts = self._arcs
        poses = distinct_poses(windows @ arcs, window_facts, arc_facts, SIZES[seen.closed], POSES)
        scores, areas = screen(seen, self.variation, poses, SCREENING, self._placing(SCREENING_MODES))
        return zip((scores - _growth_cost(seen, areas, poses[:, 0])).tolist(), poses, strict=True)

    def _refined(self, view: View, seen: Seen, pose: np.ndarray) -> PartialFit:
        placing = self._placing(self.variation.modes.shape[1])
        score = fit(seen, self.variation, pose, REFINING, placing)
        score -= _growth_cost(seen, signed_area(placing.outline), pose[0])
        score -= np.linalg.slogdet(placing.precision)[1] / 2  # Laplace's approximation sums the parameters out.
        return PartialFit(score, view, placing, pose)

    def _placing(self, modes: int) -> Placing:
        flags = np.empty(SEEN_POINTS, bool), np.zeros(SEEN_POINTS, np.int64)
        return Placing(np.empty_like(self.variation.mean), *flags, np.empty((POSE + modes, POSE + modes)))

    @cached_property
    def _arcs(self) -> tuple[np.ndarray, np.ndarray]:
        shapes = [self.variation.mean, *self._shapes[even_indices(len(self._shapes), ARC_EXAMPLES)]]
        steps = np.outer(ARC_LENGTHS, np.linspace(0, 1, ARC_POINTS))
        index = np.rint(256 * (ARC_STARTS[:, None, None] + steps)).astype(int).reshape(-1, ARC_POINTS) % 256
        arcs, facts = _unit_rows(np.vstack([resample(shape, 256, True)[index] for shape in shapes]))
        return arcs.conj().T.copy(), facts


def _growth_cost(seen: Seen, area: Any, factor: Any) -> Any:
    """The prior against a whole that is much larger than what is seen, from its area or its pose's factor."""
    if seen.closed:
        return LOSS * np.log(np.maximum(area / (abs(signed_area(seen.z)) + 1e-9), 1))
    return LOSS / 3 * np.log(abs(factor) + 1e-9)


def _unit_rows(z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row centred and of unit norm, and the centre and norm that it had."""
    centres = z.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(z - centres, axis=1, keepdims=True) + 1e-12
    return ((z - centres) / norms).astype(np.complex64), np.hstack([centres, norms])


def _seen(view: View) -> Seen:
    z, closed, at = np.ascontiguousarray(view.z), view.outline.closed, np.arange(SEEN_POINTS)

    def point(offset: int) -> np.ndarray:
        return z.take(at + offset, mode="wrap" if closed else "clip")

    def turn(before: np.ndarray, after: np.ndarray) -> np.ndarray:
        return np.angle(after * before.conj())

    corners = turn(point(-1) - point(-3), point(2) - z)
    sharp, broad = turn(z - point(-1), point(1) - z), turn(z - point(-3), point(3) - z)
    costs = CONVEX_CORNER * (sharp - 0.3).clip(0) + CONVEX_BEND * (broad - 0.2).clip(0) + ANY_BEND * abs(sharp)
    costs -= TEXTURE * closed * (abs(_roughness(view)) - 0.5).clip(-0.3, 1)
    switches = SWITCH - CORNER * corners.clip(0, 1)
    normals = -1j * np.exp(1j * np.angle(tangents(z, closed)))
    # A fragment's own points are nearly all margin.
    return Seen(z, normals, switches, costs + 3 * (not closed), closed)


def _roughness(view: View) -> np.ndarray:
    """The log of how rough the curve is around each seen point, over its median. A break seldom matches the margin."""
    offsets = abs(fine_offsets(view.at(even_places(8 * SEEN_POINTS, True)), (2,))[0])
    local = np.log(uniform_filter1d(offsets, 24, mode="wrap")[::8] + 0.003)
    return local - np.median(local)
