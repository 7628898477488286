"""Joining loose pieces of line into outlines. A piece is an array of shape (n, 2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_COORDINATE
from shapegram.geometry.polygons import ends_meet, openness, side_lengths

MAX_SPECIMEN_PIECES = 500
MAX_CROSSINGS = 200_000
LEVELS = 3
# As shares of the extent of all the pieces: ends that meet, and then ever wider gaps between free ends.
JOINT = 1e-4
GAPS = 1e-3, 4e-3, 1.5e-2
# As shares of a joined line's length: its widest gap, and all of them.
WIDEST_GAP = 0.01
ALL_GAPS = 0.05
# Ends that point the same way, to within this cosine, lie side by side and do not lead to each other.
SIDE_BY_SIDE = 0.97


class Chain(NamedTuple):
    points: np.ndarray
    closed: bool
    pieces: list[int]  # Which of the given pieces it is made of.


def joined(pieces: Sequence[np.ndarray]) -> list[Chain]:
    """The pieces as long lines and rings, with doubled ones taken once.

    Lines that branch or cross are joined only if they enclose something, and then into the outside of it.
    """
    chains = [Chain(points, False, [index]) for index, points in enumerate(pieces)]
    if len(chains) < 2:
        return chains
    extent = float(np.ptp(np.vstack(pieces), axis=0).max())
    chains = _without_doubles(chains, extent)
    chains, rings = _linked(chains, _joints(chains, extent)), []
    for gap in GAPS:
        rings += [chain for chain in chains if chain.closed]
        chains = [chain for chain in chains if not chain.closed]
        chains = _linked(chains, _bridges(chains, gap * extent, extent))
    chains = [chain._replace(closed=chain.closed or ends_meet(chain.points)) for chain in chains]
    # A centre line may tie a part to the frame around it, and a hole to the part.
    for _ in range(LEVELS):
        loose = [chain for chain in chains if not chain.closed]
        rings += [chain for chain in chains if chain.closed]
        chains = _enclosures(loose, GAPS[0] * extent)
        if not any(chain.closed for chain in chains):
            break
    return rings + chains


def end_to_end(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """One line through all the pieces, with the nearest ends joined first. The first piece keeps its direction."""
    if len(pieces) > MAX_SPECIMEN_PIECES:
        raise LimitError(f"it has {len(pieces):,} curves to join, and the limit is {MAX_SPECIMEN_PIECES}")
    if not all(np.abs(piece).max() < MAX_COORDINATE for piece in pieces):
        raise InputError("a curve to join has a coordinate that is missing or not finite")
    ends = _ends(pieces)
    first, second = np.triu_indices(len(ends), 1)
    line_of = np.arange(len(pieces))
    partner: dict[int, int] = {}
    order = np.argsort(np.hypot(*(ends[first] - ends[second]).T), kind="stable")
    for a, b in zip(first[order].tolist(), second[order].tolist(), strict=True):
        if a not in partner and b not in partner and line_of[a // 2] != line_of[b // 2]:
            partner |= {a: b, b: a}
            line_of[line_of == line_of[a // 2]] = line_of[b // 2]
    [(entries, _)] = _walks(len(pieces), partner)
    if 0 not in entries:
        entries = [end ^ 1 for end in reversed(entries)]
    points = np.vstack([pieces[end // 2][:: -1 if end % 2 else 1] for end in entries])
    if openness(points) <= 1:  # A ring may start anywhere, so it starts where it was begun.
        points = np.roll(points, -sum(len(pieces[end // 2]) for end in entries[: entries.index(0)]), axis=0)
    return points[np.r_[True, side_lengths(points) > 0]]


def _ends(pieces: Sequence[np.ndarray]) -> np.ndarray:
    """Piece k has the ends 2k and 2k + 1."""
    return np.array([(piece[0], piece[-1]) for piece in pieces]).reshape(-1, 2)


def _lengths(chains: Sequence[Chain]) -> np.ndarray:
    return np.array([side_lengths(chain.points).sum() for chain in chains])


def _clusters(places: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """A number for each place, which it shares with those that are within its reach and theirs."""
    gaps, nearest = KDTree(places).query(places, k=6, distance_upper_bound=reach.max() + 1e-300)
    first, rank = np.nonzero(gaps <= np.minimum(reach[:, None], np.append(reach, 0)[nearest]))
    return _components(len(places), first, nearest[first, rank])


def _components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return connected_components(coo_array((np.ones(len(first)), (first, second)), (count, count)), directed=False)[1]


def _without_doubles(chains: list[Chain], extent: float) -> list[Chain]:
    """Two pieces are one if they have the same ends, in either order, the same centre and the same length."""
    lengths, (start, end) = _lengths(chains), _ends([c.points for c in chains]).view(complex).reshape(-1, 2).T
    centres = np.array([chain.points.min(axis=0) + chain.points.max(axis=0) for chain in chains]) / 2
    middle, chord = (start + end) / 2, abs(end - start) * np.exp(2j * np.angle(end - start)) / 2
    traits = np.column_stack([centres, middle.real, middle.imag, chord.real, chord.imag, lengths])
    _, firsts = np.unique(_clusters(traits, np.minimum(0.05 * lengths, GAPS[0] * extent)), return_index=True)
    return [chains[index] for index in sorted(firsts.tolist())]


def _joints(chains: list[Chain], extent: float) -> dict[int, int]:
    """Each end's partner, at the places where exactly two ends meet and no third one all but does."""
    ends, room = _ends([chain.points for chain in chains]), _lengths(chains).repeat(2) / 4
    places = _clusters(ends, np.minimum(JOINT * extent, room))
    lone = np.flatnonzero(np.bincount(places)[places] == 1)
    gaps, nearest = KDTree(ends).query(ends[lone], k=2)
    branching = set(places[nearest[gaps[:, 1] < np.minimum(GAPS[0] * extent, room[lone]), 1]].tolist())
    meeting: dict[int, list[int]] = {}
    for end, place in enumerate(places.tolist()):
        if place not in branching:
            meeting.setdefault(place, []).append(end)
    return {a: b for pair in meeting.values() if len(pair) == 2 for a, b in (pair, pair[::-1])}


def _bridges(chains: list[Chain], reach: float, extent: float) -> dict[int, int]:
    """Each end's partner, where two ends are much nearer to each other than to any third."""
    if len(chains) < 2:
        return {}
    ends = _ends([chain.points for chain in chains])
    inner = _ends([chain.points[[1, -2]] for chain in chains])
    outward = np.exp(1j * np.angle((ends - inner) @ [1, 1j]))
    gaps, nearest = KDTree(ends).query(ends, k=4)
    own = np.arange(len(ends))
    # An end finds itself, and the far end of a short piece is no rival.
    order = np.argsort(nearest // 2 == own[:, None] // 2, axis=1, kind="stable")
    gaps, nearest = np.take_along_axis(gaps, order, 1), np.take_along_axis(nearest, order, 1)
    other, lengths = nearest[:, 0], _lengths(chains).repeat(2)
    clear = (gaps[:, 0] <= reach) & (
        gaps[:, 1] > np.maximum(1.5 * gaps[:, 0], np.minimum(GAPS[0] * extent, lengths / 4))
    )
    apart = ((outward * outward[other].conj()).real < SIDE_BY_SIDE) | (gaps[:, 0] < GAPS[0] * lengths)
    linked = np.flatnonzero(clear & clear[other] & (other[other] == own) & apart)
    return dict(zip(linked.tolist(), other[linked].tolist(), strict=True))


def _walks(count: int, partner: dict[int, int]) -> list[tuple[list[int], bool]]:
    """For each run of partnered pieces, the ends by which they are entered, and whether it comes back to its start."""
    walks, used = [], set()
    for start in sorted(range(2 * count), key=partner.__contains__):
        entries = []
        at: int | None = start
        while at is not None and at // 2 not in used:
            used.add(at // 2)
            entries.append(at)
            at = partner.get(at ^ 1)
        if entries:
            walks.append((entries, at == start))
    return walks


def _linked(chains: list[Chain], partner: dict[int, int]) -> list[Chain]:
    """Joins partnered ends, unless the gaps would make up too much of the line."""
    if not partner:
        return chains
    linked = []
    for entries, closed in _walks(len(chains), partner):
        own = [chains[end // 2] for end in entries]
        if len(own) == 1:
            linked.append(own[0]._replace(closed=closed))
            continue
        points = np.vstack([chain.points[:: -1 if end % 2 else 1] for chain, end in zip(own, entries, strict=True)])
        starts = np.cumsum([len(chain.points) for chain in own[:-1]])
        sides = side_lengths(points)
        gaps = sides[starts - 1]
        if gaps.max() > WIDEST_GAP * sides.sum() or gaps.sum() > ALL_GAPS * sides.sum():
            linked += own
            continue
        # Both ends of a gap are kept if it is wide enough to be a side of the outline.
        points = np.delete(points, starts[gaps <= JOINT * sides.sum()], axis=0)
        pieces = [piece for chain in own for piece in chain.pieces]
        linked.append(Chain(points[:-1] if closed else points, closed, pieces))
    return linked


def _enclosures(chains: list[Chain], reach: float) -> list[Chain]:
    """The outside of whatever the lines enclose together, and the lines that are no part of that."""
    if not chains:
        return chains
    lines = np.array([shapely.LineString(chain.points) for chain in chains])
    tree = shapely.STRtree(lines)
    touching = []
    for start in range(0, len(lines), 100):
        touching.append(tree.query(lines[start : start + 100], "dwithin", reach) + np.array([[start], [0]]))
        if sum(pairs.shape[1] for pairs in touching) > len(lines) + 2 * MAX_CROSSINGS:
            raise LimitError(f"its loose lines touch each other in more than {MAX_CROSSINGS:,} places; split it")
    groups: dict[int, list[int]] = {}
    for index, group in enumerate(_components(len(lines), *np.hstack(touching)).tolist()):
        groups.setdefault(group, []).append(index)
    found = []
    for group in groups.values():
        own = [chains[index] for index in group]
        found += _outsides(own, lines[group], reach) if len(own) > 1 or len(own[0].pieces) > 1 else own
    return found


def _outsides(chains: list[Chain], lines: np.ndarray, reach: float) -> list[Chain]:
    stubs = _stubs(chains, reach)
    reach = min(reach, GAPS[1] * np.ptp(shapely.get_coordinates(lines), axis=0).max())
    faces = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all([*lines, *stubs]))))
    faces = faces[shapely.area(faces) > reach * shapely.length(faces)]
    found, used = [], np.zeros(len(chains), bool)
    for region in shapely.get_parts(shapely.union_all(faces)):
        along = shapely.length(shapely.intersection(lines, region.exterior.buffer(reach, quad_segs=2)))
        members = along > shapely.length(lines) / 2
        # Open curves that merely cross each other enclose slivers, which are not what was drawn.
        if along[members].sum() > 0.9 * region.exterior.length:
            used |= members
            pieces = [piece for index in np.flatnonzero(members) for piece in chains[index].pieces]
            found.append(Chain(shapely.get_coordinates(region.exterior)[:-1], True, pieces))
    return found + [chain for chain, is_used in zip(chains, used, strict=True) if not is_used]


def _stubs(chains: list[Chain], reach: float) -> list[shapely.LineString]:
    """Short lines from each end to, and just across, the lines that it stops short of. One may be its own far half."""
    ends = _ends([chain.points for chain in chains])
    halves = ((c.points[: len(c.points) // 2 + 1], c.points[(len(c.points) - 1) // 2 :]) for c in chains)
    lines = np.array([shapely.LineString(half) for pair in halves for half in pair])
    end, line = shapely.STRtree(lines).query(shapely.points(ends), "dwithin", reach)
    links = shapely.get_coordinates(shapely.shortest_line(shapely.points(ends[end]), lines[line])).reshape(-1, 2, 2)
    return [shapely.LineString([a, b, b + (b - a) * 1e-3]) for a, b in links if (a != b).any()]
