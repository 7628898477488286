"""Generalised Procrustes alignment of a sample, and its principal components."""

from collections.abc import Sequence

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.axes import common_axes, in_axes
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import canonical
from shapegram.geometry.procrustes import aligned, preshapes, rotation
from shapegram.shapes.registration import Specimen
from shapegram.studies.semilandmarks import SampleTemplate, Semilandmarks
from shapegram.work import Progress, silent

FEWEST_SPECIMENS = 3
MOST_ROUNDS, SETTLED = 100, 1e-10
LEAST_VARIANCE = 1e-14  # Below it lies rounding, since shapes are of unit size.


class Morphospace:
    """`placed` and `shapes` are those of the sample. A shape is a row x, y, x, y, … of unit centroid size."""

    def __init__(self, curves: Sequence[Curve], mirror: str, progress: Progress = silent) -> None:
        require_enough(len(curves))
        self.axes, self.closed = common_axes(curves), curves[0].closed
        specimens = self._specimens(curves)
        self.template = SampleTemplate(specimens, mirror)
        self.placed = self.template.place(specimens, progress)
        self._consensus = _consensus(np.array([each.z for each in self.placed]))
        self.shapes = self._aligned(self.placed)
        self.mean = self.shapes.mean(axis=0)
        variances, vectors = np.linalg.eigh(np.cov(self.shapes.T))
        kept = np.flatnonzero(variances > LEAST_VARIANCE)[::-1]
        self.variances, components = variances[kept], vectors.T[kept]
        # An eigenvector's sign is arbitrary, and a figure should not flip between machines.
        largest = np.take_along_axis(components, abs(components).argmax(axis=1, keepdims=True), axis=1)
        self.components = components * np.sign(largest)

    def shapes_of(self, curves: Sequence[Curve]) -> np.ndarray:
        return self._aligned(self.template.place(self._specimens(curves)))

    def scores(self, shapes: np.ndarray, count: int | None = None) -> np.ndarray:
        return (shapes - self.mean) @ self.components[:count].T

    def _aligned(self, placed: Sequence[Semilandmarks]) -> np.ndarray:
        return aligned(np.array([each.z for each in placed]), self._consensus).view(float)

    def _specimens(self, curves: Sequence[Curve]) -> list[Specimen]:
        specimens = []
        for index, curve in enumerate(curves):
            if curve.closed != self.closed:
                kind, others = ("closed", "open") if curve.closed else ("open", "closed")
                raise InputError(f"{name_of(curve, index)} is {kind}, among {others} curves; analyse each kind apart")
            flat = in_axes(curve, self.axes)
            outline = canonical(flat)
            specimens.append(Specimen(outline, outline.places_of(flat.landmarks)))
        return specimens


def name_of(curve: Curve, index: int) -> str:
    return curve.name or curve.id or f"curve {index + 1}"


def require_enough(count: int) -> None:
    if count < FEWEST_SPECIMENS:
        raise InputError(f"a shape space needs at least {FEWEST_SPECIMENS} specimens, and there are {count}")


def _consensus(outlines: np.ndarray) -> np.ndarray:
    """The shape that is the mean of all when they are turned onto it, the way up that most of them are."""
    shapes = preshapes(outlines)
    mean = shapes[0]
    for _ in range(MOST_ROUNDS):
        mean, before = preshapes(np.exp(-1j * np.angle(shapes @ mean.conj())) @ shapes), mean
        if abs(mean - before).max() < SETTLED:
            break
    return mean * rotation(mean, shapes.sum(axis=0))
