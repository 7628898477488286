"""The outlines in a DXF drawing's model space, as it is seen."""

import io
import re
from collections.abc import Iterable, Iterator

import numpy as np
from ezdxf import DXFError, path, recover
from ezdxf.document import Drawing
from ezdxf.entities import DXFGraphic, Insert, Line
from ezdxf.entities.polygon import DXFPolygon
from ezdxf.lldxf.tagger import binary_tags_loader

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_COORDINATE
from shapegram.geometry.polygons import ends_meet
from shapegram.io.drawings import Stroke, specimens_among
from shapegram.io.dxf_text import lift_polylines
from shapegram.io.source import Source, malformed, numbered

MAX_ENTITIES = 100_000
MAX_NESTING = 20
DRAWN = {"ARC", "CIRCLE", "ELLIPSE", "LINE", "LWPOLYLINE", "POLYLINE", "SPLINE"}
# The line types of centre lines, hidden edges and other positions of a part.
CONSTRUCTION = re.compile(r"(?i)center|dashdot|hidden|phantom")
# By $INSUNITS: inches, feet, millimetres, centimetres, metres and microns.
MILLIMETRES = {1: 25.4, 2: 304.8, 4: 1.0, 5: 10.0, 6: 1000.0, 13: 0.001}
# As a share of the size of an entity.
FLATNESS = 2e-4


def read(source: Source) -> None:
    # Layers are often named for a process, such as CUT, so a folder says more.
    source.folder_first = True
    with malformed("DXF"):
        try:
            space = _ModelSpace(source)
            strokes = space.strokes()
        except (DXFError, StopIteration, AssertionError) as error:
            raise ValueError(str(error) or "it ends early") from None
        scale = MILLIMETRES.get(space.drawing.units)
    if not strokes and source.counts["hidden lines"]:
        raise InputError("all its lines are on layers that are off or frozen; turn one on")
    layers = {layer: place for place, layer in enumerate(dict.fromkeys(stroke.layer for stroke in strokes))}
    outlines = specimens_among(source, sorted(strokes, key=lambda stroke: (layers[stroke.layer], not stroke.closed)))
    for outline, name in zip(outlines, numbered(source.name, len(outlines)), strict=True):
        label = None if outline.name == "0" else outline.name
        source.add(outline.points, name, closed=outline.closed, label=label, scale=scale, axes="y_up")


class _ModelSpace:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.lifted: dict[str, np.ndarray] = {}
        if source.content.startswith(b"AutoCAD Binary DXF"):
            self.drawing = Drawing.load(binary_tags_loader(source.content))
        else:
            text, self.lifted = lift_polylines(source.content)
            self.drawing = recover.read(io.BytesIO(text))[0]
        layers = {layer.dxf.name.casefold(): layer for layer in self.drawing.layers}
        self.frozen = {name for name, layer in layers.items() if layer.is_frozen()}
        self.unseen = self.frozen | {name for name, layer in layers.items() if layer.is_off()}
        self.line_types = {name: layer.dxf.linetype for name, layer in layers.items()}
        # LibreCAD gives its blocks a depth of 0, which cannot be divided by.
        for entity in self.drawing.entitydb.values():
            if isinstance(entity, Insert) and not entity.dxf.zscale:
                entity.dxf.zscale = 1

    def strokes(self) -> list[Stroke]:
        solid: list[Stroke] = []
        construction: list[Stroke] = []
        hatches = []
        for count, (entity, layer) in enumerate(self._entities(self.drawing.modelspace(), "0", 0)):
            if count > MAX_ENTITIES:
                raise _too_many()
            if isinstance(entity, Insert):
                continue
            if layer.casefold() in self.unseen or entity.dxf.get("invisible"):
                self.source.count("hidden lines", 1)
            elif isinstance(entity, DXFPolygon):
                hatches.append((entity, layer))
            elif entity.dxftype() in DRAWN:
                with self.source.specimen(f"{entity.dxftype()} on layer {layer}"), malformed("as a flat outline"):
                    (construction if self._is_construction(entity, layer) else solid).extend(self._drawn(entity, layer))
            else:
                self.source.count("texts and other marks", 1)
        if solid:
            self.source.count("construction lines", len(construction))
        # A hatch usually repeats the outline that it fills.
        edges = ((edge, layer) for hatch, layer in hatches for edge in path.from_hatch(hatch))
        filled = (stroke for edge, layer in edges for stroke in self._stroke(_flattened(edge), layer, closed=True))
        return solid or construction or list(filled)

    def _entities(self, entities: Iterable[DXFGraphic], outer: str, depth: int) -> Iterator[tuple[DXFGraphic, str]]:
        """Each entity with its layer, and after a block reference, what it draws. Layer 0 is the `outer` one."""
        for entity in entities:
            layer = outer if entity.dxf.layer == "0" else entity.dxf.layer
            yield entity, layer
            if not isinstance(entity, Insert):
                continue
            if depth >= MAX_NESTING or entity.mcount > MAX_ENTITIES:
                raise _too_many()
            if layer.casefold() in self.frozen or entity.dxf.invisible:
                self.source.count("hidden lines", 1)
                continue
            for placed in entity.multi_insert() if entity.mcount > 1 else [entity]:
                yield placed, layer
                yield from self._entities(placed.virtual_entities(), layer, depth + 1)

    def _is_construction(self, entity: DXFGraphic, layer: str) -> bool:
        own = entity.dxf.linetype
        line_type = self.line_types.get(layer.casefold(), "") if own.upper() == "BYLAYER" else own
        return bool(CONSTRUCTION.match(line_type)) or layer.casefold() == "defpoints"

    def _drawn(self, entity: DXFGraphic, layer: str) -> list[Stroke]:
        if isinstance(entity, Line):
            return self._stroke(np.array([entity.dxf.start.xyz, entity.dxf.end.xyz])[:, :2], layer, closed=False)
        if entity.dxf.handle in self.lifted:
            return self._stroke(self.lifted[entity.dxf.handle], layer, closed=bool(entity.dxf.flags & 1))
        outline = path.make_path(entity)
        points = _flattened(outline)
        if outline.is_closed and len(points):
            points[-1] = points[0]
        return self._stroke(points, layer, closed=outline.is_closed)

    def _stroke(self, points: np.ndarray, layer: str, *, closed: bool) -> list[Stroke]:
        """None for a dot."""
        self.source.budget.spend(points=len(points))
        if not _size(points):
            self.source.count("specks", 1)
            return []
        return [Stroke(points, (closed and len(points) > 2) or ends_meet(points), layer, layer, layer)]


def _flattened(outline: path.Path) -> np.ndarray:
    points = np.array([(vertex.x, vertex.y) for vertex in outline.control_vertices()]).reshape(-1, 2)
    if outline.has_curves and (size := _size(points)):
        return np.array([(vertex.x, vertex.y) for vertex in outline.flattening(FLATNESS * size)])
    return points


def _size(points: np.ndarray) -> float:
    """0 if it is lost in the rounding of the coordinates."""
    farthest = np.abs(points).max(initial=0)
    if not farthest < MAX_COORDINATE:
        raise InputError("its coordinates must be finite, and below 1e100")
    size = float(np.abs(points - points[:1]).max(initial=0))
    return size if size > 1e-9 * farthest else 0


def _too_many() -> LimitError:
    return LimitError(
        f"with its blocks, it is past the limit of {MAX_ENTITIES:,} entities and {MAX_NESTING} levels; split it"
    )
