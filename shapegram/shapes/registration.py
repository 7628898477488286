"""Bringing a label's outlines into correspondence, each by way of its most similar predecessor, mirrored if need be."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.arrays import thinned
from shapegram.geometry.outline import Outline
from shapegram.geometry.procrustes import mean_shape, preshapes, procrustes_distances
from shapegram.geometry.resampling import arc_lengths, even_places
from shapegram.grammar.rules import RAREST_MIRROR
from shapegram.grammar.views import View, views_of
from shapegram.kernels.warping import map_places
from shapegram.shapes.atlas import MARKED_POINTS, MATCHED_POINTS, PLAIN_POINTS, Atlas
from shapegram.shapes.elastic import Reference, disorder, guess_from_pairs, pinned

MAX_EXAMPLES = 48
TRIES = 3
SLACK = 1 / 10
FEWEST_FOR_MEAN = 5
CLEARLY_BETTER = 0.95

MARGIN = 1.4  # How much better a mirror image must match its neighbour to be taken for one.
CLEARLY_HANDED = 2.2
MOST_COMPARED = 16


class Specimen(NamedTuple):
    outline: Outline
    landmarks: dict[str, float]  # Places on the outline.


class Placed(NamedTuple):
    """A specimen in the atlas: the view of it that is used, and that view's places at the positions."""

    specimen: int
    view: View
    places: np.ndarray


def build_atlas(specimens: Sequence[Specimen], mirror_margin: float | None) -> tuple[Atlas, list[Placed]]:
    """Correspond the specimens, starting from the most central one.

    A specimen is mirrored if that lowers its misfit by more than the factor `mirror_margin`. None forbids it.
    """
    closed = specimens[0].outline.closed
    chosen = _spread_choice(specimens)
    coarse = even_places(MATCHED_POINTS, closed)
    views = [views_of(specimens[i].outline, coarse, mirrors=mirror_margin is not None) for i in chosen]
    shapes = preshapes(np.array([[view.z for view in own] for own in views]))
    apart = np.min([procrustes_distances(shapes[:, 0], shapes[:, v], closed) for v in range(shapes.shape[1])], axis=0)
    marked = np.array([bool(specimens[i].landmarks) for i in chosen])
    # Marked specimens come first, so that the others take their handedness and their start from them.
    apart = apart.round(9) + 2.0 * (marked.any() & ~marked)
    positions = even_places(MARKED_POINTS if marked.any() else PLAIN_POINTS, closed)
    first = int(apart.sum(axis=0).argmin())
    placed = {first: Placed(chosen[first], views[first][0], positions)}
    while len(placed) < len(chosen):
        done, waiting = list(placed), [i for i in range(len(chosen)) if i not in placed]
        row, column = np.unravel_index(apart[np.ix_(done, waiting)].argmin(), (len(done), len(waiting)))
        parent, child = placed[done[row]], waiting[column]
        marks = specimens[parent.specimen].landmarks, specimens[chosen[child]].landmarks
        placed[child] = Placed(chosen[child], *_place(parent, views[child], marks, mirror_margin or 1))
    examples = list(placed.values())
    if len(examples) >= FEWEST_FOR_MEAN and not marked.any():
        examples = _set_right(examples, [views[i] for i in placed], positions)
    if marked.any():
        examples = _pinned_to_landmarks(specimens, examples, positions)
    outlines = np.array([example.view.at(example.places) for example in examples])
    landmarks = _landmark_positions(specimens, examples, positions)
    return Atlas(outlines.astype(np.complex64).astype(complex), landmarks, closed), examples


def _spread_choice(specimens: Sequence[Specimen]) -> list[int]:
    """The indices of up to MAX_EXAMPLES specimens: the first, one for each landmark, then marked ones, then others."""
    holders = {name: i for i, specimen in enumerate(specimens) for name in specimen.landmarks}
    chosen = dict.fromkeys([0, *holders.values()][:MAX_EXAMPLES])
    for wanted in True, False:
        group = [i for i, specimen in enumerate(specimens) if bool(specimen.landmarks) == wanted and i not in chosen]
        count = min(max(MAX_EXAMPLES - len(chosen), 0), len(group))
        chosen |= dict.fromkeys(group[k * len(group) // count] for k in range(count))
    return sorted(chosen)


def _place(
    parent: Placed, views: list[View], marks: tuple[dict[str, float], dict[str, float]], mirror_margin: float
) -> tuple[View, np.ndarray]:
    """Match a specimen to one that is placed already: its best view, and that view's place at each position."""
    closed = parent.view.outline.closed
    reference = Reference(parent.view.at(even_places(4 * MATCHED_POINTS, closed)), 2 * MATCHED_POINTS, closed)
    shared = [name for name in marks[0] if name in marks[1]]
    sources = parent.view.on_outline(np.array([marks[0][name] for name in shared]))
    candidates = []
    for view in views:
        targets = view.on_outline(np.array([marks[1][name] for name in shared]))
        if shared:
            guesses, slack = [guess_from_pairs(reference.places, sources, targets, closed)], SLACK / len(shared)
        else:
            guesses, slack = reference.rigid_guesses(view, TRIES), SLACK
        for guess in guesses:
            match = reference.match(view, guess, slack)
            cost = round(match.cost * (mirror_margin if view.mirrored else 1), 5)
            candidates.append((disorder(sources, targets, closed), cost, view, match.places))
    _, _, view, places = min(candidates, key=lambda candidate: candidate[:2])
    return view, map_places(parent.places, reference.places, places, closed)


def _pinned_to_landmarks(specimens: Sequence[Specimen], examples: list[Placed], positions: np.ndarray) -> list[Placed]:
    """Each example stretched so that its landmarks are at the positions that they have on the first to show them."""
    usual = {name: at[~np.isnan(at)][0] for name, at in _landmark_positions(specimens, examples, positions).items()}
    settled = []
    for specimen, view, places in examples:
        if marks := specimens[specimen].landmarks:
            at, marked = np.array([usual[name] for name in marks]), view.on_outline(np.array(list(marks.values())))
            places = pinned(positions, places, at, marked, view.outline.closed)
        settled.append(Placed(specimen, view, places))
    return settled


def _set_right(examples: list[Placed], views: list[list[View]], positions: np.ndarray) -> list[Placed]:
    """Match each example again, to the mean shape. This mends those that inherited a match the wrong way round."""
    closed, examples = examples[0].view.outline.closed, examples.copy()
    for _ in range(2):
        mean = mean_shape(np.array([view.at(places) for _, view, places in examples]))
        reference, along = Reference(mean, MATCHED_POINTS, closed), arc_lengths(mean, closed)[: len(positions)]
        changed = False
        for index, (specimen, view, places) in enumerate(examples):
            kept = reference.match(view, map_places(reference.places, along, places, closed), SLACK)
            tried = [
                (v, g) for v in views[index] if v.mirrored == view.mirrored for g in reference.rigid_guesses(v, TRIES)
            ]
            other, match = min(((v, reference.match(v, guess, SLACK)) for v, guess in tried), key=lambda m: m[1].cost)
            moved = abs(other.at(match.places) - view.at(kept.places)).mean() > 0.5
            if moved and match.cost < CLEARLY_BETTER * kept.cost:
                examples[index] = Placed(specimen, other, map_places(along, reference.places, match.places, closed))
                changed = True
        if not changed:
            break
    return examples


def _landmark_positions(
    specimens: Sequence[Specimen], examples: list[Placed], positions: np.ndarray
) -> dict[str, np.ndarray]:
    found: dict[str, np.ndarray] = {}
    for row, (specimen, view, places) in enumerate(examples):
        marks, closed = specimens[specimen].landmarks, view.outline.closed
        at = map_places(view.on_outline(np.array(list(marks.values()))), places, positions, closed)
        for name, position in zip(marks, at % 1 if closed else at, strict=True):
            found.setdefault(name, np.full(len(examples), np.nan))[row] = position
    return found


def atlas_and_mirror(specimens: Sequence[Specimen], mirror: str) -> tuple[Atlas, list[Placed], float]:
    """The label's atlas and its examples, and the probability of a mirror image that EM starts from."""
    if mirror != "auto":
        return (*build_atlas(specimens, 1), 0.5) if mirror == "yes" else (*build_atlas(specimens, None), 0.0)
    atlas, examples = build_atlas(specimens, MARGIN)
    share = float(np.mean([example.view.mirrored for example in examples]))
    # Half of a nearly symmetric label always fits a little better flipped. Believing it would swap left and right.
    if share and not atlas.landmarks and _handedness(atlas, examples) < CLEARLY_HANDED:
        return *build_atlas(specimens, None), RAREST_MIRROR
    return atlas, examples, max(share, RAREST_MIRROR)


def _handedness(atlas: Atlas, examples: list[Placed]) -> float:
    """How many times worse a typical example matches the mean shape when it is flipped."""
    mean, ratios = Reference(atlas.typical, MATCHED_POINTS, atlas.closed), []
    for _, used, _ in thinned(examples, MOST_COMPARED):
        costs = [np.inf, np.inf]
        for view in views_of(used.outline, mean.places):
            flipped = view.mirrored != used.mirrored
            matches = (mean.match(view, guess, SLACK).cost for guess in mean.rigid_guesses(view, TRIES))
            costs[flipped] = min(costs[flipped], *matches)
        ratios.append(costs[1] / (costs[0] + 1e-9))
    return float(np.median(ratios))
