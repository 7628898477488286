"""Restoring the broken specimens among a label's examples, so that their breaks are not learned as its shape."""

from collections.abc import Sequence

import numpy as np

from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical
from shapegram.geometry.procrustes import preshapes, procrustes_distances
from shapegram.geometry.resampling import even_places
from shapegram.grammar.views import view_preshapes
from shapegram.kernels.rings import resample
from shapegram.shapes.atlas import MATCHED_POINTS, Atlas
from shapegram.shapes.point_distribution import PointDistribution
from shapegram.shapes.registration import Placed
from shapegram.shapes.restoration import Restoration, restored

FEWEST_EXAMPLES = 6
OUTLYING = 3.0  # The squared distance to the nearest other example, over its median.
LEAST_MISSING = 0.05
DISTRIBUTION_POINTS = 128


def broken_examples(
    outlines: Sequence[Outline], atlas: Atlas, examples: Sequence[Placed], *, mirrors: bool
) -> dict[int, Restoration]:
    """By index, those that are far from every other example, and become ordinary once they are restored."""
    if not atlas.closed or len(examples) < FEWEST_EXAMPLES:
        return {}
    owners = np.array([example.specimen for example in examples])
    shapes = preshapes(np.array([resample(z, MATCHED_POINTS, True) for z in atlas.outlines]))

    def distance(outline: Outline, index: int) -> float:
        own = view_preshapes(outline, MATCHED_POINTS, mirrors=mirrors)
        return float(procrustes_distances(own, shapes[owners != index], True).min())

    distances = np.array([distance(outline, index) for index, outline in enumerate(outlines)])
    usual = np.median(distances) + 1e-6
    outlying, found = distances > OUTLYING * usual, {}
    if not outlying.any() or outlying[owners].all():
        return {}
    distribution = PointDistribution(atlas.at(even_places(DISTRIBUTION_POINTS, True))[~outlying[owners]])
    for index in np.flatnonzero(outlying).tolist():
        fit = distribution.fit(outlines[index], mirrors=mirrors)
        whole = fit and restored(fit, distribution)
        ordinary = min(OUTLYING * usual, distances[index] / 2)
        if whole and whole.missing > LEAST_MISSING and distance(canonical(Curve(whole.z)), index) < ordinary:
            found[index] = whole
    return found
