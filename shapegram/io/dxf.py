"""The outlines in a DXF drawing's model space. Loose lines and arcs are joined where their ends meet."""

import io
from collections.abc import Iterable, Iterator

import numpy as np
from ezdxf import DXFError, path, recover
from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic, Insert
from ezdxf.entities.polygon import DXFPolygon
from ezdxf.lldxf.tagger import binary_tags_loader
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from shapegram.errors import InputError, LimitError
from shapegram.geometry.polygons import ends_meet, holes_among
from shapegram.io.source import Source, malformed, numbered

MAX_ENTITIES = 100_000
MAX_NESTING = 20
DRAWN = {"ARC", "CIRCLE", "ELLIPSE", "LINE", "LWPOLYLINE", "POLYLINE", "SPLINE"}
# By $INSUNITS: inches, feet, millimetres, centimetres, metres and microns.
MILLIMETRES = {1: 25.4, 2: 304.8, 4: 1.0, 5: 10.0, 6: 1000.0, 13: 0.001}
# As shares of the size of an entity, and of a layer.
FLATNESS = 2e-4
JOINT = 1e-4

Part = tuple[np.ndarray, bool]


def read(source: Source) -> None:
    # Layers are often named for a process, such as CUT, so a folder says more.
    source.folder_first = True
    with malformed("DXF"):
        try:
            drawing = _drawing(source.content)
            layers = _layers(source, drawing)
        except (DXFError, StopIteration, AssertionError) as error:
            raise ValueError(str(error) or "it ends early") from None
        scale = MILLIMETRES.get(drawing.units)
        outlines = []
        for layer, pieces in layers.items():
            parts = [part for part in pieces if part[1]] + _joined([points for points, closed in pieces if not closed])
            holes = holes_among(parts)
            source.skip_holes(f"layer {layer}", len(holes))
            outlines += [(layer, *part) for index, part in enumerate(parts) if index not in holes]
    for (layer, points, closed), name in zip(outlines, numbered(source.name, len(outlines)), strict=True):
        source.add(points, name, closed=closed, label=None if layer == "0" else layer, scale=scale)


def _drawing(content: bytes) -> Drawing:
    if content.startswith(b"AutoCAD Binary DXF"):
        return Drawing.load(binary_tags_loader(content))
    return recover.read(io.BytesIO(content))[0]


def _layers(source: Source, drawing: Drawing) -> dict[str, list[Part]]:
    layers: dict[str, list[Part]] = {}
    hatches, others = [], []
    for count, (entity, layer) in enumerate(_entities(drawing.modelspace(), "0", 0)):
        if count > MAX_ENTITIES:
            raise _too_many()
        if isinstance(entity, DXFPolygon):
            hatches.append((entity, layer))
        elif entity.dxftype() in DRAWN:
            with source.specimen(f"{entity.dxftype()} on layer {layer}"), malformed("as a flat outline"):
                layers.setdefault(layer, []).append(_flattened(source, path.make_path(entity)))
        elif not isinstance(entity, Insert):
            others.append(entity.dxftype())
    # A hatch usually repeats the outline that it fills.
    if any(layers.values()):
        others += ["HATCH"] * len(hatches)
    else:
        for hatch, layer in hatches:
            layers.setdefault(layer, []).extend((_flattened(source, edge)[0], True) for edge in path.from_hatch(hatch))
    for kind in sorted(set(others)):
        source.skip(source.name, f"{kind} entities are not outlines ({others.count(kind)} left out)")
    return layers


def _entities(entities: Iterable[DXFGraphic], block_layer: str, depth: int) -> Iterator[tuple[DXFGraphic, str]]:
    """Each entity with its layer, and after a block reference, what it draws."""
    for entity in entities:
        layer = block_layer if entity.dxf.layer == "0" else entity.dxf.layer
        yield entity, layer
        if isinstance(entity, Insert):
            if depth >= MAX_NESTING or entity.mcount > MAX_ENTITIES:
                raise _too_many()
            for placed in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield placed, layer
                yield from _entities(placed.virtual_entities(), layer, depth + 1)


def _flattened(source: Source, outline: path.Path) -> Part:
    controls = np.array([(vertex.x, vertex.y) for vertex in outline.control_vertices()]).reshape(-1, 2)
    size = np.ptp(controls, axis=0).max() if len(controls) else 0
    if not 1e-9 * np.abs(controls).max(initial=0) < size < 1e100:
        raise InputError("it has no extent in x and y")
    points = np.array([(vertex.x, vertex.y) for vertex in outline.flattening(FLATNESS * size)])
    source.budget.spend(points=len(points))
    if outline.is_closed:
        points[-1] = points[0]
    return points, outline.is_closed or ends_meet(points)


def _joined(pieces: list[np.ndarray]) -> list[Part]:
    """Chains of pieces, through the places where exactly two ends meet."""
    if not pieces:
        return []
    # Piece k has the ends 2k and 2k + 1.
    ends = np.array([piece[[0, -1]] for piece in pieces]).reshape(-1, 2)
    nearest_gap, nearest = KDTree(ends).query(ends, k=4, distance_upper_bound=JOINT * np.ptp(ends, axis=0).max())
    first, second = np.nonzero(np.isfinite(nearest_gap))
    links = coo_array((np.ones(len(first)), (first, nearest[first, second])), shape=(len(ends), len(ends)))
    meeting: dict[int, list[int]] = {}
    for end, place in enumerate(connected_components(links, directed=False)[1].tolist()):
        meeting.setdefault(place, []).append(end)
    partner = {a: b for pair in meeting.values() if len(pair) == 2 for a, b in (pair, pair[::-1])}

    chains, used = [], set()
    for start in sorted(range(len(ends)), key=partner.__contains__):
        chain: list[np.ndarray] = []
        at: int | None = start
        while at is not None and at // 2 not in used:
            used.add(at // 2)
            piece = pieces[at // 2][:: -1 if at % 2 else 1]
            chain.append(piece[1:] if chain else piece)
            at = partner.get(at ^ 1)
        if chain:
            points = np.vstack(chain)
            chains.append((points[:-1], True) if at == start else (points, ends_meet(points)))
    return chains


def _too_many() -> LimitError:
    return LimitError(
        f"with its blocks, it is past the limit of {MAX_ENTITIES:,} entities and {MAX_NESTING} levels; split it"
    )
