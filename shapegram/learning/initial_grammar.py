"""The grammar that EM starts from: built on a label's corresponded outlines (§2.7, §2.9), and enriched (§3.5-6)."""

from collections.abc import Container
from dataclasses import replace

import numpy as np

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import sample_places
from shapegram.geometry.procrustes import aligned
from shapegram.geometry.resampling import even_places
from shapegram.geometry.triangles import midpoint_of, shape_of
from shapegram.grammar import midpoints
from shapegram.grammar.rules import NONE, Grammar, Rules, Starts, mixture
from shapegram.kernels.warping import map_places
from shapegram.learning import decompositions
from shapegram.learning.bands import bands_around
from shapegram.learning.constituents import natural_decomposition, optimal_decomposition
from shapegram.learning.decompositions import Decomposition
from shapegram.learning.training_options import TrainingOptions
from shapegram.shapes.atlas import Atlas
from shapegram.shapes.registration import Placed

SEGMENTS, SEGMENTS_FOR_ALL, MOST_SEGMENTS, MOST_SEGMENTS_FOR_ALL = 32, 12, 128, 32
MAX_FIRST_RULES = 50_000
TAIL = 3.0

CONCENTRATION = 800.0
SHORTENING = 300.0  # ω of §2.9.


def first_grammar(
    atlas: Atlas, examples: list[Placed], first_curve: Curve, options: TrainingOptions, without: Container[int] = ()
) -> Grammar:
    """A label's grammar before EM. The specimens `without` do not move its midpoints, and never change its rules."""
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
            given or _chosen_decomposition(polygons[group], atlas.closed, options),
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
    """The positions of the first grammar's vertices: even, or else at the central example's corners."""
    count, outline = segments + (not atlas.closed), central.view.outline
    if options.sampling == "even":
        return even_places(count, atlas.closed)
    return sample_places(outline, count, "vertices" if len(outline.z) == count else "optimal")


def _shares(atlas: Atlas, positions: np.ndarray) -> np.ndarray:
    ends = np.append(positions, positions[0] + 1) if atlas.closed else positions
    return np.diff([map_places(ends, atlas.positions, places, atlas.closed) for places in atlas.places])


def _chosen_decomposition(polygons: np.ndarray, closed: bool, options: TrainingOptions) -> Decomposition:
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
    """The user's cuts of the first curve, as positions and their decomposition. A long uncut part gets vertices."""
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

    shapes = aligned(atlas.outlines, atlas.typical)
    group = fcluster(ward(shapes.view(float)), count, "maxclust")
    return [np.flatnonzero(group == number) for number in np.unique(group)]


def grammar_from_curve(
    z: np.ndarray, decomposition: Decomposition, *, closed: bool, resolution: int, shares: np.ndarray | None = None
) -> Grammar:
    """A symbol for each span of the polygon z, named by its vertices. Any may shorten to one segment, and the
    smallest may lengthen. z may have a row for each of several corresponded polygons, whose mean is then taken.
    `shares` are the sides' parts of a parsed curve's points, and are equal by default.
    """
    z = np.atleast_2d(z)
    segments = z.shape[1] - (not closed)
    cuts = sorted(decomposition)
    spans = {(a % segments, b - a) for cut in cuts for a, b in (cut[:2], cut[1:])}
    if not closed:
        spans.add((0, segments))
    index = {span: number for number, span in enumerate(sorted(spans, key=lambda span: (-span[1], span[0])))}
    first, length = np.array(list(index)).T
    along = np.r_[0, np.cumsum(np.tile(np.full(segments, 1 / segments) if shares is None else shares, 2))]
    scale = along[first + length] - along[first]

    a, b, c = np.array(cuts).T
    parent, left, right = (
        np.array([index.get((start % segments, end - start), NONE) for start, end in zip(*ends, strict=True)])
        for ends in ((a, c), (a, b), (b, c))
    )
    p, q, r = (z[:, at % z.shape[1]] for at in (a, b, c))
    modes = shape_of(p, q, r).sum(axis=0) + np.array([0, 0, 1e-9])
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    inner, top, sides = parent != NONE, parent == NONE, np.flatnonzero(length == 1)
    # A side that lengthens with probability (m − 1)/(2m − 1) has m segments on average.
    mean = np.maximum(scale * resolution, 1.05)
    lexical = np.where(length == 1, mean / (2 * mean - 1), np.clip(np.exp(-SHORTENING * scale**2) / 10, 1e-12, 1))
    lhs = np.r_[parent[inner], sides]
    rules = Rules(
        parent=lhs,
        left=np.r_[left[inner], sides],
        right=np.r_[right[inner], sides],
        probability=((1 - lexical) / np.bincount(lhs))[lhs],
        midpoint=np.r_[midpoint_of(modes)[inner], np.full(len(sides), 0.5)],
        concentration=np.full(len(lhs), CONCENTRATION),
    )
    if closed:
        count = top.sum()
        starts = Starts(np.zeros(count, int), left[top], right[top], np.full(count, 1 / count), _axis(p, q)[top])
    else:
        starts = Starts(np.array([0]), np.array([0]), np.array([NONE]), np.ones(1), _axis(z[:, :1], z[:, -1:]))
    names = tuple(f"{start}-{(start + size - 1) % segments + 1}" for start, size in index)
    return Grammar(names, lexical, bands_around(scale, length == 1), rules, starts, resolution=resolution)


def _axis(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return np.angle((q - p).sum(axis=0))


def with_midpoints(grammar: Grammar, count: int, rng: np.random.Generator) -> Grammar:
    """Each rule several times over, with its mode shaken so that EM can tell the copies apart (§3.5)."""
    repeats = np.where(grammar.lengthens[grammar.rules.parent], 1, count)
    origin = np.repeat(np.arange(len(repeats)), repeats)
    rules = grammar.rules.take(origin)
    shaken = midpoint_of(midpoints.sample(grammar.modes[origin], 2 * rules.concentration, None, rng))
    midpoint = np.where(repeats[origin] > 1, shaken, rules.midpoint)
    return replace(grammar, rules=rules._replace(probability=rules.probability / repeats[origin], midpoint=midpoint))


def with_copies(grammar: Grammar, count: int, rng: np.random.Generator) -> Grammar:
    """Each part several times over, so that a choice at one level can steer the next (§3.6).

    A copy's first rule leads to the same copy of its children, and its others to copies drawn at random.
    """
    repeats = np.where(grammar.lengthens, 1, count)
    origin, first = np.repeat(np.arange(len(repeats)), repeats), np.cumsum(repeats) - repeats

    def copy_of(symbol: np.ndarray, number: np.ndarray) -> np.ndarray:
        return np.where(symbol == NONE, NONE, first[symbol] + number % repeats[symbol])

    rules = with_midpoints(grammar, count * count, rng).rules
    own, alternative = np.divmod(np.concatenate([np.arange(n * n) for n in repeats[grammar.rules.parent]]), count)
    left, right = np.where(alternative == 0, own, rng.integers(count, size=(2, len(own))))
    rules = rules._replace(
        parent=copy_of(rules.parent, own),
        left=copy_of(rules.left, left),
        right=copy_of(rules.right, right),
        probability=rules.probability * repeats[rules.parent],
    )
    form, number = np.divmod(np.arange(len(grammar.starts.left) * count), count)
    starts = grammar.starts.take(form)
    starts = starts._replace(
        left=copy_of(starts.left, number), right=copy_of(starts.right, number), probability=starts.probability / count
    )
    names = [name + "'" * copy for name, copies in zip(grammar.symbols, repeats, strict=True) for copy in range(copies)]
    lexical, bands = grammar.lexical[origin], grammar.bands[origin]
    return replace(grammar, symbols=tuple(names), lexical=lexical, bands=bands, rules=rules, starts=starts)
