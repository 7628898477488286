"""A curve as a short vector, in a space that is learned from the shapes that will be searched."""

import io
from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from typing import NamedTuple, Self

import numpy as np
from scipy.linalg import eigh

from shapegram.classification.augmentation import bent
from shapegram.classification.curve_features import Codebook, Scaling, learn_codebook, learn_scaling, ring_of
from shapegram.geometry.axes import in_axes
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical
from shapegram.work import Progress, reporting_map

DIMENSIONS = 100
MOST_EXAMPLES = 1000
CODEBOOK_EXAMPLES = 100
# A few curves span too few directions to tell a stranger from one of them, so bent copies make up this number.
LEAST_EXAMPLES = 150
BEND = 0.02
EXAMPLE_POINTS = 4096
WHITENING = 0.4  # A component is divided by this power of its variance. At 0.5 all would count alike.
# Whitening as many components as there are examples would put all the examples equally far apart.
EXAMPLES_PER_WHITENED = 12
LEAST_VARIANCE = 1e-6


class Embedding(NamedTuple):
    """The classifier's features, on their partly whitened principal components."""

    codebook: Codebook
    scaling: Scaling
    centre: np.ndarray
    components: np.ndarray  # (features, DIMENSIONS)

    def vector(self, curve: Curve) -> np.ndarray:
        """Of unit length, and the same wherever the curve lies, however it is turned, sized or mirrored."""
        measures = self.codebook.measure(ring_of(_outline(curve).z, curve.closed))
        scores = (self.scaling.features(measures, handed=False) - self.centre) @ self.components
        return (scores / np.linalg.norm(scores)).astype(np.float32)

    def vectors(self, curves: Sequence[Curve], progress: Progress) -> np.ndarray:
        return np.array(reporting_map(self.vector, curves, progress, "indexing"), np.float32).reshape(-1, DIMENSIONS)

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        np.savez(stream, *self.codebook, *self.scaling, self.centre, self.components)
        return stream.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        metrics, words, *scaling, centre, components = np.load(io.BytesIO(content)).values()
        return cls(Codebook(metrics, words), Scaling(*scaling), centre, components)


def examples_among(count: int, most: int = MOST_EXAMPLES) -> list[int]:
    """Which of so many curves to learn from. They are drawn at random, since a dataset's order may have a period."""
    return sorted(np.random.default_rng(0).permutation(count)[:most].tolist())


def learn_embedding(examples: Iterable[Curve], progress: Progress) -> Embedding:
    outlines, rng = [_thinned(_outline(curve)) for curve in examples], np.random.default_rng(0)
    codebook = learn_codebook([outlines[at] for at in examples_among(len(outlines), CODEBOOK_EXAMPLES)])
    to_bend = islice(cycle(outlines), max(LEAST_EXAMPLES - len(outlines), 0))
    rings = [ring_of(each.z, each.closed) for each in outlines]
    rings += [ring_of(bent(each, rng, BEND), each.closed) for each in to_bend]
    measures = np.array(reporting_map(codebook.measure, rings, progress, "learning how the shapes vary"))
    scaling = learn_scaling(measures, handed=False)
    features = scaling.features(measures, handed=False)
    centre = features.mean(axis=0)
    centred = (features - centre).astype(float)
    # There are fewer examples than features, so the components come from the smaller of the two products.
    variances, mixtures = eigh(centred @ centred.T, subset_by_index=(len(rings) - DIMENSIONS, len(rings) - 1))
    variances = np.maximum(variances, LEAST_VARIANCE)
    last_whitened = variances[::-1][len(outlines) // EXAMPLES_PER_WHITENED]
    components = centred.T @ mixtures / np.sqrt(variances) / np.maximum(variances, last_whitened) ** WHITENING
    return Embedding(codebook, scaling, centre, components.astype(np.float32))


def _outline(curve: Curve) -> Outline:
    return canonical(in_axes(curve, None))


def _thinned(outline: Outline) -> Outline:
    """The examples are held together, so none keeps more points than its features can use."""
    if len(outline.z) <= EXAMPLE_POINTS:
        return outline
    return canonical(Curve(outline.resampled(EXAMPLE_POINTS), outline.closed))
