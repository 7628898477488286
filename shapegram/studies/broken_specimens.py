"""Restoring a sample's broken specimens from the rest of it, whatever their labels."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapegram.arrays import even_indices
from shapegram.errors import InputError
from shapegram.geometry.axes import common_axes, in_axes
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, canonical
from shapegram.geometry.procrustes import preshapes, procrustes_distances
from shapegram.geometry.resampling import even_places
from shapegram.grammar.views import view_preshapes
from shapegram.learning.mending import DISTRIBUTION_POINTS, FEWEST_EXAMPLES, LEAST_MISSING, OUTLYING
from shapegram.shapes.atlas import MATCHED_POINTS
from shapegram.shapes.point_distribution import PointDistribution
from shapegram.shapes.registration import Specimen, build_atlas
from shapegram.shapes.restoration import restored
from shapegram.studies.semilandmarks import mirror_margin
from shapegram.studies.shape_space import name_of
from shapegram.work import Progress, portion

MOST_PEERS = 300
SIMILAR_SHARE = 0.15
NEARER = 5  # How many times restoring must shrink the squared distance to the most similar peer.


def made_whole(curves: Sequence[Curve], mirror: str, progress: Progress) -> tuple[list[Curve], np.ndarray]:
    """The curves, and the share of each one's area that was restored. An open one among closed ones is a fragment."""
    axes, missing = common_axes(curves), np.zeros(len(curves))
    flat = [in_axes(curve, axes) for curve in curves]
    closed = {index: canonical(curve) for index, curve in enumerate(flat) if curve.closed}
    if len(closed) < max(FEWEST_EXAMPLES, len(curves) / 2):
        return flat, missing
    margin = mirror_margin([Specimen(outline, {}) for outline in closed.values()], mirror)
    peers = _Peers(closed, mirrors=margin is not None)
    suspects = peers.suspects(portion(progress, 0, 0.5))
    doubtful = [index for index in range(len(flat)) if index in suspects or index not in closed]
    if not doubtful:
        return flat, missing
    sound = [Specimen(outline, {}) for index, outline in closed.items() if index not in suspects]
    distribution = PointDistribution(build_atlas(sound, margin)[0].at(even_places(DISTRIBUTION_POINTS, True)))
    for done, index in enumerate(doubtful):
        progress(0.5 + done / len(doubtful) / 2, "restoring")
        fit = distribution.fit(canonical(flat[index]), mirrors=margin is not None)
        if not (whole := fit and restored(fit, distribution)):
            if index in closed:
                continue
            raise InputError(f"{name_of(flat[index], index)} is open, and is no piece of the closed ones; leave it out")
        curve = replace(flat[index], points=as_pairs(whole.z), closed=True)
        if index not in closed or (
            whole.missing > LEAST_MISSING and peers.distances(canonical(curve), index).min() < suspects[index]
        ):
            flat[index], missing[index] = curve, whole.missing
    return flat, missing


class _Peers:
    """Some of the outlines, by which to judge whether any is unusual."""

    def __init__(self, outlines: dict[int, Outline], *, mirrors: bool) -> None:
        self._outlines, self._mirrors = outlines, mirrors
        self._indices = np.array(list(outlines))[even_indices(len(outlines), MOST_PEERS)]
        self._shapes = preshapes(np.array([outlines[index].resampled(MATCHED_POINTS) for index in self._indices]))

    def distances(self, outline: Outline, index: int) -> np.ndarray:
        """Squared, to each peer but the one that has this index."""
        views = view_preshapes(outline, MATCHED_POINTS, mirrors=self._mirrors)
        return np.where(self._indices == index, np.inf, procrustes_distances(views, self._shapes, True).min(axis=0))

    def suspects(self, progress: Progress) -> dict[int, float]:
        """Those that are far from every peer, each with the distance below which it would be ordinary.

        Far is measured by the peers most like it too, since one kind may vary much more than another.
        """
        usual = np.array([self.distances(self._outlines[index], index).min() for index in self._indices])
        least, found = np.median(usual) + 1e-6, {}
        for done, (index, outline) in enumerate(self._outlines.items()):
            progress(done / len(self._outlines), "looking for damage")
            distances = self.distances(outline, index)
            if (own := distances.min()) > OUTLYING * least:
                similar = distances.argsort()[: math.ceil(SIMILAR_SHARE * len(distances))]
                # The lower quartile, since the peers most like a broken specimen are often broken too.
                ordinary = OUTLYING * max(least, np.quantile(usual[similar], 0.25))
                if own > ordinary:
                    found[index] = min(ordinary, own / NEARER)
        return found
