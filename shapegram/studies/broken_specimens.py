"""Restoring a sample's broken specimens from the rest of it, whatever their labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapegram.errors import InputError
from shapegram.geometry.axes import common_axes, in_axes
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, canonical
from shapegram.geometry.procrustes import preshapes, procrustes_distances
from shapegram.geometry.resampling import even_places
from shapegram.grammar.rules import RAREST_MIRROR
from shapegram.grammar.views import view_preshapes
from shapegram.learning.mending import DISTRIBUTION_POINTS, FEWEST_EXAMPLES, broken_examples
from shapegram.shapes.atlas import MATCHED_POINTS
from shapegram.shapes.point_distribution import PointDistribution
from shapegram.shapes.registration import Specimen, atlas_and_mirror
from shapegram.shapes.restoration import restored
from shapegram.studies.shape_space import name_of
from shapegram.work import Progress

NEARER = 3  # How many times restoring must shrink the squared distance to the most similar specimen.


def made_whole(curves: Sequence[Curve], mirror: str, progress: Progress) -> tuple[list[Curve], np.ndarray]:
    """The curves, and the share of each one's area that was restored. An open one among closed ones is a fragment."""
    axes, missing = common_axes(curves), np.zeros(len(curves))
    flat = [in_axes(curve, axes) for curve in curves]
    closed = [index for index, curve in enumerate(curves) if curve.closed]
    if len(closed) < max(FEWEST_EXAMPLES, len(curves) / 2):
        return flat, missing
    progress(0, "looking for damage")
    outlines = [canonical(flat[index]) for index in closed]
    atlas, examples, chance = atlas_and_mirror([Specimen(outline, {}) for outline in outlines], mirror)
    mirrors = chance > RAREST_MIRROR
    suspects = broken_examples(outlines, atlas, examples, mirrors=mirrors)
    shapes = preshapes(np.array([outline.resampled(MATCHED_POINTS) for outline in outlines]))

    def distance(outline: Outline, at: int) -> float:
        distances = procrustes_distances(view_preshapes(outline, MATCHED_POINTS, mirrors=mirrors), shapes, True)
        return float(np.delete(distances, at, axis=1).min())

    # The atlas has few examples, and may lack a rare kind. A shape that recurs in the sample is no damage.
    found = {}
    for done, (at, suspect) in enumerate(suspects.items()):
        progress(done / len(suspects) / 2, "looking for damage")
        if NEARER * distance(canonical(Curve(suspect.z)), at) < distance(outlines[at], at):
            found[closed[at]] = suspect
    sound = [closed[example.specimen] not in found for example in examples]
    distribution = PointDistribution(atlas.at(even_places(DISTRIBUTION_POINTS, True))[sound])
    for index, curve in enumerate(flat):
        if not curve.closed:
            progress(0.5 + index / len(flat) / 2, "restoring fragments")
            fit = distribution.fit(canonical(curve), mirrors=mirrors)
            if not (whole := fit and restored(fit, distribution)):
                raise InputError(f"{name_of(curve, index)} is open, and is no piece of the closed curves; leave it out")
            found[index] = whole
    for index, whole in found.items():
        flat[index], missing[index] = replace(flat[index], points=as_pairs(whole.z), closed=True), whole.missing
    return flat, missing
