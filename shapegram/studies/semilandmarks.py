"""One correspondence for a whole sample. It sees outlines and landmarks, and never a label.

Points are evenly spaced, between landmarks if there are any. So all that is chosen for a specimen is its *pose*: which
way round it is read, and from where.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.arrays import even_indices
from shapegram.geometry.procrustes import preshapes
from shapegram.geometry.resampling import arc_lengths, even_places
from shapegram.grammar.rules import RAREST_MIRROR
from shapegram.grammar.views import View, views_of
from shapegram.kernels.warping import map_places
from shapegram.shapes.atlas import MATCHED_POINTS
from shapegram.shapes.elastic import Reference, disorder, guess_from_pairs
from shapegram.shapes.registration import MARGIN, SLACK, TRIES, Specimen, atlas_and_mirror, build_atlas
from shapegram.work import Progress, silent

POINTS = 128
MOST_GUIDES = 400
NEAREST_GUIDES = 5
LANDMARKS_THAT_SHOW_A_HAND = 3


class Semilandmarks(NamedTuple):
    z: np.ndarray  # In the units of the curve.
    mirrored: bool
    estimated: bool  # Whether a landmark that it lacked was carried over from other specimens.
    disordered: bool  # Whether its landmarks lie in another order than the sample's.


class _Pose(NamedTuple):
    view: View
    places: np.ndarray
    cost: float


class SampleTemplate:
    """What a sample's outlines have in common, learned from up to MOST_GUIDES of them."""

    def __init__(self, specimens: Sequence[Specimen], mirror: str) -> None:
        self.closed = specimens[0].outline.closed
        self.positions = even_places(POINTS, self.closed)
        self._margin = mirror_margin(specimens, mirror)
        self._atlas = build_atlas(specimens, self._margin)[0]
        self._reference = Reference(self._atlas.typical, MATCHED_POINTS, self.closed)
        self._along = arc_lengths(self._atlas.typical, self.closed)[: len(self._atlas.positions)]
        self.landmarks = self._landmark_positions()
        guides = [self._poses(specimens[index]) for index in even_indices(len(specimens), MOST_GUIDES)]
        self._guides = self._settled(guides)

    def place(self, specimens: Sequence[Specimen], progress: Progress = silent) -> list[Semilandmarks]:
        placed = []
        for index, specimen in enumerate(specimens):
            progress(index / len(specimens), "matching the outlines")
            poses = self._poses(specimen)
            distances = 1 - abs(_shapes(poses) @ self._guides.conj().T) ** 2
            placed.append(self._semilandmarks(specimen, poses[_likeliest(distances)]))
        return placed

    def _landmark_positions(self) -> dict[str, float]:
        """Each is moved onto the nearest point, unless two would then share one."""
        marks, steps = self._atlas.landmark_positions(), POINTS - (not self.closed)
        usual = np.array([at[0] for at in marks.values()])
        exact = map_places(usual, self._atlas.positions, self._along, self.closed)
        snapped = (np.rint(exact * steps) % POINTS) / steps
        return dict(zip(marks, (snapped if len(set(snapped)) == len(marks) else exact).tolist(), strict=True))

    def _poses(self, specimen: Specimen) -> list[_Pose]:
        """The plausible poses, all of one hand, with the best match to the mean shape first."""
        reference, marks = self._reference, self._known(specimen)
        views = views_of(specimen.outline, reference.places, mirrors=self._margin is not None)
        poses = []
        for view in self._atlas.views_that_obey(views, marks):
            pinned = self._through(view, marks, reference.places) if marks else None
            for guess in reference.rigid_guesses(view, TRIES) if pinned is None else [pinned]:
                match = reference.match(view, guess, SLACK)
                shift = (match.places - reference.places).mean() if self.closed else 0
                places = self._through(view, marks, self.positions) if marks else self.positions + shift
                poses.append(_Pose(view, places, match.cost * ((self._margin or 1) if view.mirrored else 1)))
        poses.sort(key=lambda pose: round(pose.cost, 6))
        return [pose for pose in poses if pose.view.mirrored == poses[0].view.mirrored]

    def _settled(self, guides: list[list[_Pose]]) -> np.ndarray:
        """Each guide in one pose. The mean of several kinds may fit a shape as well upside down, which would split
        one kind in two. So they are settled in turn, each to agree with the most similar ones before it.
        """
        shapes = _shapes([pose for poses in guides for pose in poses])
        starts = np.cumsum([0, *map(len, guides)])
        distances = 1 - abs(shapes @ shapes.conj().T) ** 2
        waiting, nearest = np.ones(len(guides), bool), np.full(len(guides), np.inf)
        chosen: list[int] = []
        guide = int(np.argmin([poses[0].cost for poses in guides]))
        for _ in guides:
            own = distances[starts[guide] : starts[guide + 1]]
            chosen.append(starts[guide] + (_likeliest(own[:, chosen]) if chosen else 0))
            waiting[guide] = False
            nearest = np.minimum(nearest, np.minimum.reduceat(distances[chosen[-1]], starts[:-1]))
            guide = int(np.where(waiting, nearest, np.inf).argmin())
        return shapes[chosen]

    def _semilandmarks(self, specimen: Specimen, pose: _Pose) -> Semilandmarks:
        view, places, marks = pose.view, pose.places, self._known(specimen)
        at, marked = np.array([self.landmarks[name] for name in marks]), np.array(list(marks.values()))
        disordered = len(marks) > 1 and disorder(at, view.on_outline(marked), self.closed) > self.closed
        # Otherwise marked and unmarked specimens would be spaced differently, and so differ in shape.
        if estimated := len(marks) < len(self.landmarks):
            carried = self._atlas.carry_landmarks(view, map_places(self._along, self.positions, places, self.closed))
            guessed = {name: float(view.on_outline(np.array(place))) for name, place in carried.items()}
            places = self._through(view, guessed | marks, self.positions)
        return Semilandmarks(view.at(places) * specimen.outline.size, view.mirrored, estimated, disordered)

    def _known(self, specimen: Specimen) -> dict[str, float]:
        return {name: place for name, place in specimen.landmarks.items() if name in self.landmarks}

    def _through(self, view: View, marks: dict[str, float], positions: np.ndarray) -> np.ndarray:
        at, marked = np.array([self.landmarks[name] for name in marks]), np.array(list(marks.values()))
        return guess_from_pairs(positions, at, view.on_outline(marked), self.closed)


def _shapes(poses: Sequence[_Pose]) -> np.ndarray:
    return preshapes(np.array([pose.view.at(pose.places) for pose in poses]))


def _likeliest(distances: np.ndarray) -> int:
    """The row whose nearest guides are nearest."""
    return int(np.sort(distances, axis=1)[:, :NEAREST_GUIDES].sum(axis=1).round(9).argmin())


def mirror_margin(specimens: Sequence[Specimen], mirror: str) -> float | None:
    """As `build_atlas` takes it. Flipping a nearly symmetric sample would give it an asymmetry that it has not."""
    if mirror != "auto":
        return 1 if mirror == "yes" else None
    if max(len(marks) for _, marks in specimens) < LANDMARKS_THAT_SHOW_A_HAND:
        specimens = [Specimen(outline, {}) for outline, _ in specimens]
    return MARGIN if atlas_and_mirror(specimens, "auto")[2] > RAREST_MIRROR else None
