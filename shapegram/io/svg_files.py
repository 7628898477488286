"""The shapes of an SVG drawing, in its user units, with every transform applied and curves flattened."""

import io
import re
from itertools import groupby
from xml.etree.ElementTree import Element, ParseError, tostring

import numpy as np
import svgelements
from defusedxml import DefusedXmlException, ElementTree

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_COORDINATE
from shapegram.geometry.polygons import area, ends_meet, holes_among
from shapegram.io.drawings import Stroke, specimens_among
from shapegram.io.escaping import MARK, read_details
from shapegram.io.source import Source, malformed, numbered

MAX_ELEMENTS = 50_000
MAX_NESTING = 100
MAX_ATTRIBUTE_BYTES = 32 << 20
SVG = "{http://www.w3.org/2000/svg}"
XLINK_HREF = "{http://www.w3.org/1999/xlink}href"
INKSCAPE_LABEL = "{http://www.inkscape.org/namespaces/inkscape}label"
PATH_DATA = "data-path"
MILLIMETRES = {"mm": 1, "cm": 10, "in": 25.4, "pt": 25.4 / 72, "pc": 25.4 / 6}
# Illustrator declares its namespaces as entities. These are the only ones allowed.
NAMESPACE_ENTITY = re.compile(r'<!ENTITY (ns_\w{1,30}) "(http://(?:ns\.adobe\.com|www\.w3\.org)/[\w./-]{1,60})">')


def read(source: Source) -> None:
    root = _document(source.text)
    _check_expansion(root)
    with malformed("SVG"):
        page, scale = _to_user_units(root)
        _hide_templates(root)
        _set_paths_aside(root)
        try:
            drawing = svgelements.SVG.parse(io.BytesIO(tostring(root)), reify=False)
        except ParseError as error:
            raise ValueError(error) from None
        shapes = [element for element in drawing.elements() if isinstance(element, svgelements.Shape)]
    pictures = sum(_tag(element) == "image" for element in root.iter())
    if any(f"data-{MARK}" in shape.values for shape in shapes):
        shapes = [shape for shape in shapes if not isinstance(shape, svgelements.Rect)]
    strokes: list[Stroke] = []
    for number, shape in enumerate(shapes, 1):
        own = shape.values["attributes"]
        name = own.get(INKSCAPE_LABEL) or shape.id or (source.name if len(shapes) == 1 else f"{source.name}#{number}")
        with source.specimen(name), malformed("SVG"):
            if f"data-{MARK}" in own and "points" in own:
                # Our own drawings keep the curve's coordinates, and only place it by the transform.
                source.add([(point.x, point.y) for point in shape.points], **read_details(own[f"data-{MARK}"]))
                continue
            parts = _parts(shape)
            if shape.values.get("visibility") == "hidden":
                source.count("hidden lines", 1)
            elif (pictures and isinstance(shape, svgelements.Rect)) or _is_page(parts, page):
                source.count("frames", 1)
            else:
                # Lines of one colour are joined first, as those of one layer are in CAD.
                own_strokes = [Stroke(*part, name, str(shape.stroke), number) for part in parts]
                holes = set() if any(stroke.is_rectangle for stroke in own_strokes) else holes_among(parts)
                source.count("holes", len(holes))
                strokes += (stroke for index, stroke in enumerate(own_strokes) if index not in holes)
    for name, run in groupby(specimens_among(source, strokes), lambda stroke: stroke.name):
        for stroke, part in zip(outlines := list(run), numbered(name, len(outlines)), strict=True):
            source.add(stroke.points, part, closed=stroke.closed, scale=scale, aliases=[name], axes="y_down")
    if pictures and source.found:
        source.count("embedded pictures", pictures)
    elif pictures:
        source.skip(source.name, "its embedded pictures are not traced; give them as files of their own")


def _document(text: str) -> Element:
    for name, address in NAMESPACE_ENTITY.findall(text[:4096]):
        text = text.replace(f'<!ENTITY {name} "{address}">', "").replace(f"&{name};", address, 4)
    try:
        root = ElementTree.fromstring(text.lstrip())
    except DefusedXmlException:
        raise InputError("it declares XML entities, which are refused; save it as plain SVG") from None
    except (ParseError, ValueError) as error:
        raise InputError(f"it is not well-formed XML ({error})") from None
    if _tag(root) != "svg":
        raise InputError("it is XML, but not SVG")
    return root


def _tag(element: Element) -> str:
    return element.tag.removeprefix(SVG)


def _check_expansion(root: Element) -> None:
    """Walks the drawing as the parser will, since a <use> of a <use> multiplies it."""
    by_id = {element.get("id"): element for element in root.iter()}
    waiting, elements, size = [(root, 0)], 0, 0
    while waiting:
        element, depth = waiting.pop()
        elements += 1
        size += sum(len(element.get(name, "")) for name in ("d", "points", "style", "transform"))
        if elements > MAX_ELEMENTS or depth > MAX_NESTING or size > MAX_ATTRIBUTE_BYTES:
            raise LimitError(
                f"with its clones, it is past the limit of {MAX_ELEMENTS:,} elements, {MAX_NESTING} levels and "
                f"{MAX_ATTRIBUTE_BYTES >> 20} MB of paths; split it"
            )
        waiting += [(child, depth + 1) for child in element]
        if _tag(element) == "use" and (target := element.get("href", element.get(XLINK_HREF, ""))[1:]) in by_id:
            waiting.append((by_id[target], depth + 1))


def _to_user_units(root: Element) -> tuple[np.ndarray, float | None]:
    """Takes the viewport off the root. Gives the page's size, and a unit's millimetres if that size is a real one."""
    lengths = [svgelements.Length(root.attrib.pop(name, "100%")) for name in ("width", "height")]
    view = svgelements.Viewbox(root.attrib.pop("viewBox", None))
    page = [view.width, view.height]
    if not all(page):
        page = [length.value(ppi=96, relative_length=1000, font_size=16, font_height=16) for length in lengths]
    root.attrib.update(width=str(page[0]), height=str(page[1]))
    real = [
        n.amount * MILLIMETRES[n.units] / side for n, side in zip(lengths, page, strict=True) if n.units in MILLIMETRES
    ]
    return np.array(page, float), min(real, default=None)


def _hide_templates(root: Element) -> None:
    """svgelements would draw what is inside markers, masks and symbols where it is defined."""
    for element in [element for element in root.iter() if _tag(element) in ("marker", "mask", "symbol")]:
        template = Element("g", element.attrib)
        template.extend(element)
        element.clear()
        element.tag = "defs"
        element.append(template)


def _set_paths_aside(root: Element) -> None:
    """svgelements keeps the start of a broken path or gives up on the file, so each path is parsed by itself later."""
    for element in root.iter():
        if _tag(element) == "path":
            element.attrib.update({PATH_DATA: element.get("d", ""), "d": "M0 0L1 1"})


def _parts(shape: svgelements.Shape) -> list[tuple[np.ndarray, bool]]:
    """Flattened before it is transformed, which is exact for arcs under any skew or reflection."""
    outline = shape
    if isinstance(shape, svgelements.Path):
        try:
            outline = svgelements.Path(shape.values[PATH_DATA])
        except ValueError:
            raise InputError("its path data is incomplete or has a stray character") from None
    segments = list(outline.segments(transformed=False))
    along = np.linspace(0, 1, int(np.clip(20_000 // max(len(segments), 1), 2, 24)) + 1)[1:]
    subpaths: list[list[tuple[float, float]]] = []
    closed: set[int] = set()
    for segment in segments:
        if isinstance(segment, svgelements.Move) or not subpaths:
            subpaths.append([(segment.end.x, segment.end.y)])
            continue
        if len(subpaths) - 1 in closed:
            subpaths.append([subpaths[-1][0]])
        if isinstance(segment, svgelements.Close):
            closed.add(len(subpaths) - 1)
            continue
        if not isinstance(segment, svgelements.Line):
            subpaths[-1] += [(x, y) for x, y in segment.npoint(along[:-1])]
        subpaths[-1].append((segment.end.x, segment.end.y))
    # What is filled and has no stroke is seen as closed, whether or not its path says so.
    solid = isinstance(shape, svgelements.Path) and shape.fill.value is not None and shape.stroke.value is None
    m = shape.transform
    parts = []
    for index, subpath in enumerate(subpaths):
        points = np.array(subpath) @ [[m.a, m.b], [m.c, m.d]] + [m.e, m.f]
        if not np.abs(points).max() < MAX_COORDINATE:
            raise InputError("its coordinates must be finite, and below 1e100")
        if np.ptp(points, axis=0).any():
            if len(points) > 3 and np.abs(points[-1] - points[0]).max() < 1e-9 * np.ptp(points, axis=0).max():
                points[-1] = points[0]
            parts.append((points, len(points) > 2 and (index in closed or solid or ends_meet(points))))
    return parts


def _is_page(parts: list[tuple[np.ndarray, bool]], page: np.ndarray) -> bool:
    if len(parts) != 1 or len(points := parts[0][0]) > 5:
        return False
    return bool(np.allclose(np.ptp(points, axis=0), page, rtol=0.01) and area(points) > 0.98 * page.prod())
