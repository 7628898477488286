"""The correspondence that labels of like shape share.

Each label's own atlas starts and spaces its points in its own way. Pooling such points would show a difference between
labels that is not in the shapes, so labels that are alike get one atlas, which knows nothing of them.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from shapegram.arrays import even_indices
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical
from shapegram.geometry.procrustes import preshapes, procrustes_distances
from shapegram.geometry.resampling import arc_lengths
from shapegram.grammar.rules import RAREST_MIRROR
from shapegram.grammar.views import View, view_preshapes, views_of
from shapegram.kernels.warping import map_places
from shapegram.shapes.atlas import MATCHED_POINTS, Atlas
from shapegram.shapes.elastic import Reference
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.registration import MAX_EXAMPLES, SLACK, TRIES, Specimen, atlas_and_mirror

# Labels are alike if the squared Procrustes distance between their means is under this, plus their own spread.
ALIKE = 0.02
COMPARED_POINTS = 32
MOST_NAMED = 3


class SharedAtlas:
    def __init__(self, labels: Sequence[LabelModel]) -> None:
        self._labels, names = labels, [str(label.name) for label in labels]
        self.name = " + ".join(names if len(names) <= MOST_NAMED else [names[0], f"{len(names) - 1} more"])

    @property
    def atlas(self) -> Atlas:
        return self._registered[0]

    def correspond(self, outline: Outline, marks: Mapping[str, float]) -> tuple[View, np.ndarray]:
        """The outline's best view, and that view's place at each position. `marks` are its own landmarks."""
        atlas, (mean, along), mirrors = self.atlas, self._mean, self._registered[1]
        views = views_of(outline, mean.places, mirrors=mirrors or len(marks) > 2)
        views = atlas.views_that_obey(views, marks)
        if not mirrors:
            views = [view for view in views if not view.mirrored] or views
        tried = [(view, mean.match(view, guess, SLACK)) for view in views for guess in mean.rigid_guesses(view, TRIES)]
        view, match = min(tried, key=lambda each: round(each[1].cost, 5))
        places = atlas.correspond_through(view, marks)
        return view, map_places(along, mean.places, match.places, atlas.closed) if places is None else places

    @cached_property
    def _registered(self) -> tuple[Atlas, bool]:
        """The atlas of all the labels' examples, and whether they come in both hands."""
        specimens = [
            each for label in self._labels for each in _specimens(label.atlas, MAX_EXAMPLES // len(self._labels))
        ]
        chances = {label.grammar.mirror[0] for label in self._labels}
        atlas, _, mirror = atlas_and_mirror(
            specimens, "no" if chances == {0} else "yes" if chances == {0.5} else "auto"
        )
        return atlas, mirror > RAREST_MIRROR

    @cached_property
    def _mean(self) -> tuple[Reference, np.ndarray]:
        """The mean shape, and the place of each position on it."""
        typical, closed = self.atlas.typical, self.atlas.closed
        return Reference(typical, MATCHED_POINTS, closed), arc_lengths(typical, closed)[: len(typical)]


def shared_atlases(labels: Sequence[LabelModel]) -> dict[LabelModel, SharedAtlas]:
    """For each trained label that is like some other. Groups form by average linkage."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    labels = [label for label in labels if label.learned_atlas]
    if len(labels) < 2:
        return {}
    groups: dict[int, list[LabelModel]] = {}
    tree = linkage(squareform(_unlikeness([label.atlas for label in labels]), checks=False), "average")
    for label, group in zip(labels, fcluster(tree, 1, "distance").tolist(), strict=True):
        groups.setdefault(group, []).append(label)
    shared = [(members, SharedAtlas(members)) for members in groups.values() if len(members) > 1]
    return {label: atlas for members, atlas in shared for label in members}


def _unlikeness(atlases: Sequence[Atlas]) -> np.ndarray:
    """For each pair, the squared distance between their means, in units of what is still alike."""
    closed = atlases[0].closed
    means = np.array(
        [view_preshapes(canonical(Curve(each.typical, closed)), COMPARED_POINTS, mirrors=False) for each in atlases]
    )
    spreads = np.array(
        [
            procrustes_distances(preshapes(each.typical)[None], preshapes(each.outlines), False).mean()
            for each in atlases
        ]
    )
    apart = np.array([procrustes_distances(own, means[:, 0], closed).min(axis=0) for own in means])
    return apart.clip(0) / (ALIKE + np.minimum.outer(spreads, spreads))


def _specimens(atlas: Atlas, count: int) -> list[Specimen]:
    """About `count` of the examples, among them one for each landmark."""
    holders = [int(np.argmax(at >= 0)) for at in atlas.landmarks.values()]
    specimens = []
    for example in sorted({*holders, *even_indices(len(atlas.outlines), max(count, 1))}):
        z, period = atlas.outlines[example], 1 if atlas.closed else None
        marks = {
            name: np.interp(at[example], atlas.positions, z, period=period) for name, at in atlas.landmarks.items()
        }
        outline = canonical(Curve(z, atlas.closed))
        places = outline.places_of({name: (at.real, at.imag) for name, at in marks.items() if np.isfinite(at)})
        specimens.append(Specimen(outline, places))
    return specimens
