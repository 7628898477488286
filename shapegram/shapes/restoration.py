"""Breaking whole outlines, to learn what damage looks like, and restoring broken ones."""

from typing import Any, NamedTuple

import numpy as np
import shapely

from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import Outline
from shapegram.geometry.polygons import signed_area
from shapegram.shapes.point_distribution import SEEN_POINTS, PartialFit, PointDistribution
from shapegram.shapes.protrusions import sharpened

LEAST_LOSS = 0.01  # Of the area. A break that takes less is the margin's own roughness.
LEAST_MISSING, MOST_MISSING = 0.02, 0.6
# Any shape is a piece of a large enough one, so a fit must outweigh, in nats, the share of the curve that it calls a
# break. Other evidence of damage counts for it.
ALL_BROKEN, SURELY_BROKEN = 230.0, 70.0
# Damage only takes away. A curve that also sticks out of the fit, by this much of its area, is bent or of another kind.
MOST_OUTSIDE, OUTSIDE_PER_MISSING = 0.05, 0.15
MOST_BREAKS = 4
SEAM = 8  # The fitted points over which a restored stretch bends to meet the margin.
EDGE = np.arange(160) / 160
TRIES = 20


class Restoration(NamedTuple):
    """A whole outline, in the coordinates and the direction of the curve that it restores."""

    z: np.ndarray
    sources: np.ndarray  # The curve's own index for each point. Those of a lost stretch are spread over its break.
    uncertainty: np.ndarray  # A standard deviation across the outline, which is 0 where the point was seen.
    breaks: list[tuple[int, int]]  # In the curve's own indices.
    missing: float


def restored(found: PartialFit, distribution: PointDistribution, suspicion: float = 1) -> Restoration | None:
    """None if a closed curve lacks nothing, or is no piece of this label's. `suspicion` runs from 0 to 1."""
    view, outline = found.view, found.view.outline
    if outline.closed and found.score + SURELY_BROKEN * suspicion < ALL_BROKEN * found.placing.is_break.mean():
        return None
    order = np.arange(len(outline.z))[:: -1 if view.backwards else 1]
    z = -outline.z[order].conj() if view.mirrored else outline.z[order]
    gaps = _gaps(found, z, order, distribution.uncertainty(found))
    if not gaps:
        return None
    pieces = []
    for gap, following in zip(gaps, [*gaps[1:], gaps[0]], strict=True):
        kept = _run(gap.end, following.start, len(z))
        pieces += [(gap.z, gap.vertices, gap.uncertainty), (z[kept], kept, np.zeros(len(kept)))]
    whole, vertices, uncertainty = (np.concatenate(column) for column in zip(*pieces, strict=True))
    missing = float(np.clip(1 - abs(signed_area(z)) / (abs(signed_area(whole)) + 1e-12), 0, 1))
    if outline.closed and not (len(gaps) <= MOST_BREAKS and _is_damage(found, missing)):
        return None
    step, index = -1 if view.backwards != outline.backwards else 1, outline.index[order]
    breaks: list[Any] = [
        (int(index[gap.start]), int(index[gap.end]))[::step] for gap in gaps if outline.closed or gap.start < gap.end
    ]
    whole = (-whole.conj() if view.mirrored else whole) * outline.size + outline.centre
    return Restoration(
        whole[::step], index[vertices][::step], uncertainty[::step] * outline.size, sorted(breaks), missing
    )


def _is_damage(found: PartialFit, missing: float) -> bool:
    seen = _region(found.view.z)
    outside = seen.difference(_region(found.placing.outline)).area
    return (
        LEAST_MISSING < missing <= MOST_MISSING
        and outside <= (MOST_OUTSIDE + OUTSIDE_PER_MISSING * missing) * seen.area
    )


class _Gap(NamedTuple):
    start: int  # The last vertex of the margin before it, and the first after it.
    end: int
    z: np.ndarray
    vertices: np.ndarray
    uncertainty: np.ndarray


def _gaps(found: PartialFit, z: np.ndarray, order: np.ndarray, uncertainty: np.ndarray) -> list[_Gap]:
    """What was lost at each break, and between a fragment's ends, in order."""
    view, (fitted, is_break, nearest, _) = found.view, found.placing
    outline, margin, gaps = view.outline, np.flatnonzero(~is_break), []
    for last, first in zip(margin.tolist(), np.roll(margin, -1).tolist(), strict=True):
        between_ends = not outline.closed and first <= last
        steps = (nearest[first] - nearest[last]) % len(fitted)
        if not between_ends and ((first - last) % SEEN_POINTS == 1 or not 1 < steps < 0.8 * len(fitted)):
            continue
        places = view.on_outline(view.places[[last, first]] + np.array([0.5, -0.5]) / SEEN_POINTS)
        if outline.closed:
            places = sharpened(outline, places, 1 / SEEN_POINTS, convex=True)
        start, end = (len(z) - 1, 0) if between_ends else order[outline.nearest_vertex(places) % len(z)].tolist()
        if between_ends:
            last, first, steps = -1, 0, _steps_between_ends(nearest, len(fitted))
        lost = _run(nearest[last], nearest[last] + steps, len(fitted))
        stretch, replaced = _joined(fitted[lost], z[start], z[end]), _run(start, end, len(z))
        gain = signed_area(np.concatenate([stretch, z[replaced][::-1]]))
        if between_ends or (start != end and gain > LEAST_LOSS * signed_area(fitted)):
            vertices = replaced[np.rint(np.linspace(0, len(replaced) - 1, len(stretch))).astype(int)]
            gaps.append(_Gap(start, end, stretch[1:-1], vertices[1:-1], uncertainty[lost][1:-1]))
    return _apart(gaps, len(z))


def _steps_between_ends(nearest: np.ndarray, count: int) -> int:
    """The fitted points from a fragment's end round to its start. One that goes all the way round lacks none."""
    covered = ((np.diff(nearest) + count // 2) % count - count // 2).sum()
    steps = (nearest[0] - nearest[-1]) % count
    return int(max(steps, 2)) if covered + steps < 1.5 * count else 2


def _apart(gaps: list[_Gap], count: int) -> list[_Gap]:
    """Without any gap that begins inside the one before it, as rounding to a coarse polygon's vertices can make it."""
    kept = gaps[:1]
    for gap in gaps[1:]:
        start, end, free = ((at - kept[0].start) % count for at in (gap.start, gap.end, kept[-1].end))
        if 0 < free <= start < (end or count):
            kept.append(gap)
    return kept


def _run(start: int, end: int, count: int) -> np.ndarray:
    return (start + np.arange((end - start) % count + 1)) % count


def _joined(stretch: np.ndarray, start: complex, end: complex) -> np.ndarray:
    """The stretch, bent near its ends so that they are `start` and `end`."""
    fading = np.exp(-np.arange(len(stretch)) / SEAM) * np.linspace(1, 0, len(stretch))
    return stretch + (start - stretch[0]) * fading + (end - stretch[-1]) * fading[::-1]


def as_fragment(outline: Outline, rng: np.random.Generator) -> np.ndarray:
    """A random stretch of a closed outline."""
    return outline.at(rng.random() + np.linspace(0, rng.uniform(0.35, 0.8), 400))


def as_broken(outline: Outline, rng: np.random.Generator) -> np.ndarray:
    """A closed outline snapped across, or with up to three pieces bitten out or hidden. It loses 4% to 45%."""
    z = outline.z if len(outline.z) < 600 else outline.resampled(600)
    whole = _region(z)
    for _ in range(TRIES if whole.area else 0):
        left = whole
        for piece in [_snapped_off(rng)] if rng.random() < 0.5 else _bites(z, rng):
            left = left.difference(_region(piece))
        largest = max(shapely.get_parts(left), key=lambda part: part.area, default=left)
        if 0.55 < largest.area / whole.area < 0.96:
            return shapely.get_coordinates(largest.exterior)[:-1] @ [1, 1j]
    return as_fragment(outline, rng)


def _snapped_off(rng: np.random.Generator) -> np.ndarray:
    across = 6 * EDGE - 3
    edge = rng.uniform(0, 1.1) + _roughness(rng) + rng.normal(0, 0.06) * across**2 + 1j * across
    return np.append(edge, [9 + 3j, 9 - 3j]) * np.exp(2j * np.pi * rng.random())


def _bites(z: np.ndarray, rng: np.random.Generator) -> list[np.ndarray]:
    count, circle = rng.integers(1, 4), np.exp(2j * np.pi * EDGE)
    ovals = [(circle + rng.normal(0, 0.12) * circle.conj()) * np.exp(2j * np.pi * rng.random()) for _ in range(count)]
    return [rng.choice(z) + oval * (rng.uniform(0.2, 1.4) / count**0.5 + _roughness(rng)) for oval in ovals]


def _roughness(rng: np.random.Generator) -> np.ndarray | float:
    """Offsets along an edge, which is as often clean as torn."""
    if rng.random() < 0.4:
        return 0.0
    orders = np.arange(len(EDGE) // 2 + 1)
    noise = np.fft.irfft(
        rng.normal(size=(len(orders), 2)) @ [1, 1j] * (orders > 4) / (1 + orders) ** rng.uniform(0.5, 1.5)
    )
    return noise / noise.std() * rng.uniform(0, 0.02)


def _region(z: np.ndarray) -> shapely.Geometry:
    return shapely.make_valid(shapely.Polygon(as_pairs(z)), method="structure", keep_collapsed=False)
