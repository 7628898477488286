"""The grammar that EM starts from, built on a label's corresponded outlines."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from shapegram.correspondence.atlas import Atlas
from shapegram.correspondence.building import Placed
from shapegram.curves.alignment import preshapes
from shapegram.curves.curve import Curve
from shapegram.curves.preparation import even_places
from shapegram.curves.subsampling import sample_places
from shapegram.errors import InputError, LimitError
from shapegram.grammar.grammar import Grammar, mixture
from shapegram.kernels.warping import map_places
from shapegram.learning import decompositions
from shapegram.learning.decompositions import Decomposition
from shapegram.learning.initial import grammar_from_curve, with_copies, with_midpoints
from shapegram.learning.options import TrainingOptions
from shapegram.structure.constituents import natural_decomposition, optimal_decomposition

SEGMENTS, SEGMENTS_FOR_ALL, MOST_SEGMENTS, MOST_SEGMENTS_FOR_ALL = 32, 12, 128, 32
MAX_FIRST_RULES = 50_000
TAIL = 3.0


def first_grammar(
    atlas: Atlas, examples: list[Placed], first_curve: Curve, options: TrainingOptions, without: Container[int] = ()
) -> Grammar:
    """The specimens `without` have no say in its midpoints. Its symbols and rules are the same whichever they are."""
    rng, resolution = np.random.default_rng(options.seed), options.resolution
    if options.sampling == "vertices":
        resolution = max(int(np.median([len(example.view.outline.z) for example in examples])), 3)
    segments = options.segments or (SEGMENTS_FOR_ALL if options.structure == "all" else SEGMENTS)
    segments = min(segments, resolution - (not atlas.closed))
    if options.decomposition:
        positions, given = _given(atlas, examples, first_curve, options.decomposition, segments)
    else:
        positions, given = _positions(atlas, examples[0], segments, options), None
    polygons, shares = atlas.at(positions), _shares(atlas, positions)
    groups = _clusters(atlas, options.components)
    seen = np.array([example.specimen not in without for example in examples])
    parts = [
        grammar_from_curve(
            polygons[group[seen[group]] if seen[group].any() else seen],
            given or _decomposition(polygons[group], atlas.closed, options),
            closed=atlas.closed,
            resolution=resolution,
            shares=shares[group].mean(axis=0) if options.sampling == "even" else None,
        )
        for group in groups
    ]
    prefixes = [f"{number}:" if len(parts) > 1 else "" for number in range(1, len(parts) + 1)]
    grammar = mixture(parts, [len(group) for group in groups], prefixes)
    if (rules := grammar.rule_count * options.copies**2 * options.midpoints) > MAX_FIRST_RULES:
        raise LimitError(
            f"these options give a label {rules:,} rules, and the limit is {MAX_FIRST_RULES:,}; "
            "lower segments, copies, midpoints or components"
        )
    grammar = with_midpoints(with_copies(grammar, options.copies, rng), options.midpoints, rng)
    return replace(
        grammar,
        tail=TAIL if options.midpoint_family == "student" else None,
        sampling=options.sampling,
        bands=grammar.bands if options.banded else np.tile([0.0, 1.0], (len(grammar.symbols), 1)),
    )


def _positions(atlas: Atlas, central: Placed, segments: int, options: TrainingOptions) -> np.ndarray:
    """The first grammar's vertices. They are the central example's corners, unless curves are sampled evenly."""
    count, outline = segments + (not atlas.closed), central.view.outline
    if options.sampling == "even":
        return even_places(count, atlas.closed)
    return sample_places(outline, count, "vertices" if len(outline.z) == count else "optimal")


def _shares(atlas: Atlas, positions: np.ndarray) -> np.ndarray:
    ends = np.append(positions, positions[0] + 1) if atlas.closed else positions
    return np.diff([map_places(ends, atlas.positions, places, atlas.closed) for places in atlas.places])


def _decomposition(polygons: np.ndarray, closed: bool, options: TrainingOptions) -> Decomposition:
    segments = polygons.shape[1] - (not closed)
    match options.structure:
        case "several":
            return decompositions.several(segments, closed)
        case "all":
            if segments > MOST_SEGMENTS_FOR_ALL:
                raise LimitError(f'"structure": "all" takes up to {MOST_SEGMENTS_FOR_ALL} segments, not {segments}')
            return decompositions.every(segments, closed)
        case "natural":
            return natural_decomposition(polygons[0], closed)
        case "optimal":
            return optimal_decomposition(polygons, closed)
        case _:
            return decompositions.balanced(segments)


def _given(
    atlas: Atlas, examples: list[Placed], curve: Curve, cuts: list[tuple[int, int, int]], segments: int
) -> tuple[np.ndarray, Decomposition]:
    """The user's cuts of the first curve, on positions. A long part that they leave whole gets more vertices."""
    named = sorted({index for cut in cuts for index in cut})
    if named[-1] >= len(curve.points) or len(named) > MOST_SEGMENTS:
        raise InputError(
            f"decomposition may name up to {MOST_SEGMENTS} of the points 0 to {len(curve.points) - 1} of curve "
            f"{curve.name or 0!r}; it names {len(named)}, up to point {named[-1]}"
        )
    _, view, places = next(example for example in examples if example.specimen == 0)
    on_view = view.on_outline(np.array([view.outline.place_of(curve.z[index]) for index in named]))
    marked = map_places(on_view, places, atlas.positions, atlas.closed).round(9)
    marked = marked % 1 if atlas.closed else marked
    positions = np.unique(marked if atlas.closed else np.r_[0, marked, 1])
    extra = even_places(segments + (not atlas.closed), atlas.closed)
    room = abs((extra[:, None] - positions + 0.5) % 1 - 0.5).min(axis=1) > 1 / segments
    positions = np.union1d(positions, extra[room][: max(segments - len(positions), 0)])
    vertex = dict(zip(named, np.searchsorted(positions, marked).tolist(), strict=True))
    step = -1 if view.backwards != view.outline.backwards else 1
    moved = [(vertex[a], vertex[b], vertex[c])[::step] for a, b, c in cuts]
    return positions, decompositions.completed(moved, len(positions) - (not atlas.closed), atlas.closed)


def _clusters(atlas: Atlas, count: int) -> list[np.ndarray]:
    """Groups of similar examples, one for each component of a mixture."""
    if count == 1 or len(atlas.outlines) == 1:
        return [np.arange(len(atlas.outlines))]
    from scipy.cluster.hierarchy import fcluster, ward

    shapes = preshapes(atlas.outlines)
    shapes = shapes * np.exp(-1j * np.angle(shapes @ atlas.typical.conj()))[:, None]
    group = fcluster(ward(shapes.view(float)), count, "maxclust")
    return [np.flatnonzero(group == number) for number in np.unique(group)]
