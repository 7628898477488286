"""The specimens among the lines of a DXF or SVG drawing: pieces are joined, and the sheet's furniture is left out."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import shapely

from shapegram.geometry.pieces import joined
from shapegram.geometry.polygons import area, parents_among, side_lengths
from shapegram.io.source import Source

FRAME_NAME = re.compile(r"(?i)(?:\b|_)(?:border|sheet|title[\W_]?block)(?:\b|_)")
# ISO A4 to A0 in millimetres, and ANSI A to E in inches and in millimetres.
ANSI_SHEETS = np.array([[8.5, 11], [11, 17], [17, 22], [22, 34], [34, 44]])
SHEETS = np.vstack([[[210, 297], [297, 420], [420, 594], [594, 841], [841, 1189]], ANSI_SHEETS, 25.4 * ANSI_SHEETS])
BAR_ASPECT = 4
# Outlines that were scaled to one box may be very many, so a ring is compared with the last few.
MOST_TWINS = 8
# Of a line's extent: how far it may be from straight, level or round, and still be so.
EXACT = 0.002


@dataclass
class Stroke:
    """A line of a drawing. Those of one `layer` are joined first, and a ring is a hole in another of its `body`."""

    points: np.ndarray
    closed: bool
    name: str
    layer: Hashable
    body: Hashable

    @cached_property
    def box(self) -> np.ndarray:
        return np.array([self.points.min(axis=0), self.points.max(axis=0)])

    @property
    def size(self) -> np.ndarray:
        return self.box[1] - self.box[0]

    @cached_property
    def shape(self) -> shapely.LineString:
        return shapely.LineString(self._path)

    @property
    def _path(self) -> np.ndarray:
        return np.vstack([self.points, self.points[:1]]) if self.closed else self.points

    @cached_property
    def is_square_cut(self) -> bool:
        """Whether all its sides run along the axes."""
        steps = np.abs(np.diff(self._path, axis=0))
        return bool(steps.min(axis=1).sum() <= EXACT * steps.sum())

    @cached_property
    def is_rectangle(self) -> bool:
        return self.closed and self.is_square_cut and area(self.points) > 0.99 * self.size.prod()

    @property
    def is_straight(self) -> bool:
        return not self.closed and self.shape.length <= (1 + EXACT**2) * np.hypot(*self.size)

    @cached_property
    def is_ruled_line(self) -> bool:
        """Straight, or like a bracket or a comb. A line along the edges of pixels is neither."""
        return self.is_straight or (not self.closed and self.is_square_cut and (len(self.points) < 6 or self.is_thin))

    @property
    def is_thin(self) -> bool:
        return bool(self.size.max() >= BAR_ASPECT * self.size.min())

    @cached_property
    def is_circle(self) -> bool:
        radii = np.hypot(*(self.points - self.box.mean(axis=0)).T)
        return self.closed and len(radii) > 8 and np.ptp(radii) < 5 * EXACT * self.size.max()

    @cached_property
    def is_plain(self) -> bool:
        """Whether it is like a machined hole or a ruled line: a circle, or convex with a long straight side."""
        if self.is_circle or self.is_ruled_line:
            return True
        is_convex = area(self.points) > 0.99 * self.shape.convex_hull.area
        return is_convex and side_lengths(self._path).max() > 0.1 * self.shape.length


def specimens_among(source: Source, strokes: Sequence[Stroke]) -> list[Stroke]:
    """A joined line takes the place and the name of its first piece. What is left out is counted."""
    strokes = _single(source, _joined(_joined(strokes, lambda stroke: stroke.layer), None))
    parents = parents_among([(stroke.points, stroke.closed) for stroke in strokes])
    frames = _frames(source, strokes, parents)
    holes: set[int] = set()
    for inner, outer in parents.items():
        own = strokes[inner].closed and (strokes[inner].body == strokes[outer].body or strokes[inner].is_circle)
        if own and outer not in frames and outer not in holes:
            holes.add(inner)
    source.count("holes", len(holes))
    source.count("frames", len(frames))
    kept = [stroke for index, stroke in enumerate(strokes) if index not in holes and index not in frames]
    return _without_rules(source, kept, [strokes[index] for index in frames])


def _joined(strokes: Sequence[Stroke], key: Callable[[Stroke], Hashable] | None) -> list[Stroke]:
    """Without a key, the lines of different layers are joined, but only into rings."""
    placed = {index: stroke for index, stroke in enumerate(strokes) if stroke.closed}
    groups: dict[Hashable, list[int]] = {}
    for index, stroke in enumerate(strokes):
        if not stroke.closed:
            groups.setdefault(key and key(stroke), []).append(index)
    for group in groups.values():
        if key is None:
            placed |= {index: strokes[index] for index in group}
            if len({strokes[index].layer for index in group}) < 2:
                continue
        for points, closed, pieces in joined([strokes[index].points for index in group]):
            if key or closed:
                own = [group[piece] for piece in pieces]
                for index in own:
                    placed.pop(index, None)
                first = strokes[min(own)]
                body = first.layer if len(own) > 1 else first.body
                placed[min(own)] = replace(first, points=points, closed=closed, body=body)
    return [placed[index] for index in sorted(placed)]


def _single(source: Source, strokes: list[Stroke]) -> list[Stroke]:
    """Without rings that repeat an earlier one, or lines that only go over a part of a ring again."""
    single = []
    by_box: dict[str, list[Stroke]] = {}
    for stroke in strokes:
        twins = by_box.setdefault("".join(f"{side + 0.0:.7g} " for side in stroke.box.ravel().tolist()), [])
        if not (stroke.closed and any(_is_same(stroke, twin) for twin in twins[-MOST_TWINS:])):
            single.append(stroke)
            twins += [stroke] * stroke.closed
    if not all(stroke.closed for stroke in single):
        rings = [stroke.shape for stroke in single if stroke.closed]
        tree = shapely.STRtree(rings)
        single = [stroke for stroke in single if stroke.closed or not _lies_on(stroke, tree)]
    source.count("doubled lines", len(strokes) - len(single))
    return single


def _is_same(ring: Stroke, other: Stroke) -> bool:
    return bool(np.isclose(ring.shape.length, other.shape.length)) and _lies_on(ring, shapely.STRtree([other.shape]))


def _lies_on(stroke: Stroke, rings: shapely.STRtree) -> bool:
    reach = EXACT * stroke.size.max()
    probes = shapely.line_interpolate_point(stroke.shape, np.linspace(0, 1, 9), normalized=True)
    near = rings.geometries[rings.query(probes[4], "dwithin", reach)]
    return any((shapely.distance(probes, ring) <= reach).all() for ring in near)


def _frames(source: Source, strokes: list[Stroke], parents: dict[int, int]) -> set[int]:
    """A rectangle around other things is a frame, unless it could be a plate and they its holes."""
    inside: dict[int, list[int]] = {}
    for inner, outer in parents.items():
        inside.setdefault(outer, []).append(inner)
    frames, doubtful = set(), []
    for outer, inners in inside.items():
        stroke, rings = strokes[outer], [inner for inner in inners if strokes[inner].closed]
        if not stroke.is_rectangle:
            continue
        is_sheet = FRAME_NAME.search(stroke.name) or np.isclose(SHEETS, sorted(stroke.size), rtol=EXACT).all(1).any()
        holds_rings = any(strokes[inmost].closed for inner in rings for inmost in inside.get(inner, []))
        if is_sheet or holds_rings or not all(strokes[inner].is_plain for inner in inners):
            frames.add(outer)
            if not is_sheet and parents.get(outer) not in frames:
                doubtful.append(outer)
        elif parents.get(outer) in frames and area(stroke.points) > 0.7 * area(strokes[parents[outer]].points):
            frames.add(outer)
    if doubtful:
        source.warn(source.name, "a rectangle around other outlines is taken as a frame, and not as a part with holes")
    return frames


def _without_rules(source: Source, strokes: list[Stroke], frames: list[Stroke]) -> list[Stroke]:
    """Without centre lines, scale bars and title blocks. They are told by being ruled, beside things that are not."""
    ruled = [stroke.is_rectangle or stroke.is_ruled_line for stroke in strokes]
    if not any(ruled):
        return strokes
    others = [stroke for stroke, is_ruled in zip(strokes, ruled, strict=True) if not is_ruled]
    has_outlines = bool(others) or any(stroke.closed for stroke in strokes)
    has_free_forms = not all(stroke.is_plain or stroke.is_square_cut for stroke in others)
    boxes = shapely.STRtree([stroke.shape for stroke in strokes if stroke.is_rectangle])
    borders = shapely.STRtree([frame.shape for frame in frames])
    kept, lines, bars = [], [], 0
    for stroke, is_ruled in zip(strokes, ruled, strict=True):
        reach = EXACT * stroke.size.max()
        if not (is_ruled and has_outlines):
            kept.append(stroke)
        elif not stroke.closed:
            lines.append(stroke.shape)
        elif len(borders.query(stroke.shape, "dwithin", reach)):
            source.count("frames", 1)
        elif has_free_forms and (stroke.is_thin or len(boxes.query(stroke.shape, "dwithin", reach)) > 1):
            bars += 1
        else:
            kept.append(stroke)
    source.count("ruled lines", len(lines))
    if not frames and shapely.length(lines).sum() > 2 * sum(stroke.shape.length for stroke in kept):
        source.warn(source.name, "most of its lines are straight and enclose nothing, and are left out; look for gaps")
    if bars:
        source.count("scale bars", bars)
        source.warn(source.name, f"its thin or touching rectangles are taken as scale bars, and left out ({bars:,})")
    return kept
