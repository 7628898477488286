"""Local inference against unintended reuse (§4.3-4.6).

A context-free parse can run along one edge twice, once each way. So every pixel off the edges is labelled figure or
ground, and every edge pixel is given the one direction in which a clockwise outline would pass it. A second parse
then pays for going against either.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.signal import fftconvolve
from scipy.sparse.csgraph import breadth_first_order, maximum_flow
from scipy.spatial import KDTree

from shapegram.detection.exact.bernoulli import DIRECTIONS, REACH, STEP, Edges, near, running_along, segment_sums

COHERENCE = 1.0  # α
ORIENTATION_RANGE = 2.0  # w, in pixels.
PARALLEL_DISTRUST = 0.4  # β
INTERIOR_RANGE = 3.0  # γ, in pixels.
PARSE_TRUST = 10.0  # δ
ROUNDS = 3
RELAXATIONS = 30
FLOW_UNITS = 16  # SciPy's maximum flow takes whole numbers.
MAX_ASTRAY = 0.7  # The share of a segment that may lie deep in the figure, or deep in the ground.


@dataclass(frozen=True, eq=False)
class Interpretation:
    """`figure` is the thesis's L, and `direction` its D, as a complex map that is zero off the edges."""

    figure: np.ndarray
    direction: np.ndarray


class Energy:
    """U(L, D) of §4.6, given the first parse as a path in the edge map. D is `signs` times the edges' tangents."""

    def __init__(self, edges: Edges, path: np.ndarray) -> None:
        self._on_edge = edges.mask
        self._tangent, self._strength = edges.tangent[self._on_edge], edges.strength[self._on_edge]
        numbers = np.arange(self._on_edge.size).reshape(self._on_edge.shape)
        pairs = np.c_[
            np.stack([numbers[:, :-1].ravel(), numbers[:, 1:].ravel()]),
            np.stack([numbers[:-1].ravel(), numbers[1:].ravel()]),
        ]
        self._neighbours = pairs[:, ~self._on_edge.ravel()[pairs].any(axis=0)]
        y, x = np.nonzero(self._on_edge)
        places = KDTree(np.c_[x, y])
        self._coupling = self._orientation_coupling(places)
        self._parse_pull = self._pull_of(path, places)

    def terms(self, figure: np.ndarray, signs: np.ndarray) -> tuple[float, float, float, float]:
        """U_seg, U_or, U_int and U_yd."""
        first, second = figure.ravel()[self._neighbours]
        return (
            COHERENCE * float(np.where(first == second, -1, 1).sum()),
            -float(signs @ self._coupling @ signs),
            -float(signs @ self._figure_pull(figure)),
            -float(signs @ self._parse_pull),
        )

    def first_signs(self) -> np.ndarray:
        return self._relaxed(self._parse_pull, np.zeros(len(self._tangent)))

    def better_signs(self, figure: np.ndarray, signs: np.ndarray) -> np.ndarray:
        """Directions of no more energy. Their terms are not submodular, so mean field proposes them."""
        proposed = self._relaxed(self._parse_pull + self._figure_pull(figure), signs / 2)
        return min(proposed, signs, key=lambda choice: sum(self.terms(figure, choice)))

    def best_figure(self, signs: np.ndarray) -> np.ndarray:
        """The labels of least energy for these directions, by a minimum cut."""
        weighted = np.zeros(self._on_edge.shape, complex)
        weighted[self._on_edge] = signs * self._strength * self._tangent
        inwardness = np.where(self._on_edge, 0, _towards(weighted).imag).ravel()
        count = inwardness.size
        pixels, (first, second) = np.arange(count), self._neighbours
        tails = np.r_[first, second, np.where(inwardness > 0, count, pixels)]
        heads = np.r_[second, first, np.where(inwardness > 0, pixels, count + 1)]
        capacities = np.rint(FLOW_UNITS * np.r_[np.full(2 * len(first), COHERENCE), abs(inwardness)]).astype(np.int32)
        graph = sparse.csr_array((capacities, (tails, heads)), shape=(count + 2, count + 2))
        unsaturated = (graph - maximum_flow(graph, count, count + 1).flow) > 0
        figure = np.zeros(count + 2, bool)
        figure[breadth_first_order(unsaturated, count, return_predecessors=False)] = True
        return figure[:count].reshape(self._on_edge.shape)

    def _figure_pull(self, figure: np.ndarray) -> np.ndarray:
        """What U_int falls by when an edge pixel's sign is +1."""
        sides = np.where(self._on_edge, 0, 2.0 * figure - 1)
        return -self._strength * (_towards(sides)[self._on_edge] * self._tangent).imag

    def _orientation_coupling(self, places: KDTree) -> sparse.csr_array:
        pairs = places.query_pairs(3 * ORIENTATION_RANGE, output_type="ndarray")
        p, q = np.r_[pairs, pairs[:, ::-1]].T
        step = (places.data[q] - places.data[p]) @ [1, 1j] * self._tangent[p].conj()
        weight = np.exp(-(abs(step) ** 2) / (4 * ORIENTATION_RANGE**2)) * (1 - PARALLEL_DISTRUST * abs(step.imag))
        agreement = self._strength[p] * self._strength[q] * (self._tangent[p] * self._tangent[q].conj()).real
        one_way = sparse.csr_array((weight * agreement, (p, q)), shape=(places.n, places.n))
        return (one_way + one_way.T) / 2

    def _pull_of(self, path: np.ndarray, places: KDTree) -> np.ndarray:
        """What U_yd falls by when an edge pixel's sign is +1. A segment passes over the edges within its reach."""
        pull = np.zeros(places.n)
        z = places.data @ np.array([1, 1j])
        for start, step in zip(path, np.diff(path), strict=False):
            along = (z - start) / step
            passed = (along.real >= 0) & (along.real < 1) & (abs(along.imag * step) <= REACH + 0.5)
            pull += passed * PARSE_TRUST * (self._tangent * step.conjugate()).real / abs(step)
        return pull

    def _relaxed(self, pull: np.ndarray, beliefs: np.ndarray) -> np.ndarray:
        for temperature in np.geomspace(8, 1, RELAXATIONS):
            beliefs = (beliefs + np.tanh((pull + 2 * self._coupling @ beliefs) / temperature)) / 2
        return np.where(beliefs < 0, -1.0, 1.0)


def interpret(edges: Edges, path: np.ndarray, heartbeat: Callable[[], None] = lambda: None) -> Interpretation:
    """Lower the energy by turns over the labels and over the directions."""
    energy = Energy(edges, path)
    signs = energy.first_signs()
    figure = energy.best_figure(signs)
    for _ in range(ROUNDS - 1):
        heartbeat()
        signs = energy.better_signs(figure, signs)
        figure = energy.best_figure(signs)
    direction = edges.tangent.copy()
    direction[edges.mask] *= signs
    return Interpretation(figure, direction)


def constrained_segments(costs: np.ndarray, seen: Interpretation, heartbeat: Callable[[], None]) -> np.ndarray:
    """The segments' costs for the second parse (§4.5), from the pixels' costs for the first."""
    agrees = running_along(seen.direction)
    opposes = np.roll(agrees, DIRECTIONS // 2, axis=0) & ~agrees
    segments = segment_sums(np.where(opposes, abs(costs), costs), heartbeat)
    for region in (seen.figure, ~seen.figure):
        deep = ~near(~region | (seen.direction != 0), STEP)
        segments[segment_sums(deep[None] - MAX_ASTRAY, heartbeat) > 0] = np.inf
    return segments


def _towards(values: np.ndarray) -> np.ndarray:
    """At each p, the sum over q of values[q] · exp(−|q − p|²/γ²) · the conjugate of the unit vector from p to q."""
    reach = int(3 * INTERIOR_RANGE)
    y, x = np.ogrid[-reach : reach + 1, -reach : reach + 1]
    distance = np.hypot(x, y)
    weights = np.exp(-((distance / INTERIOR_RANGE) ** 2)) * (x - 1j * y) / np.maximum(distance, 1)
    return fftconvolve(values, -weights, mode="same")
