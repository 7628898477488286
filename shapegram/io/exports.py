"""Results in the formats other than JSON."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal

from shapegram.documents import dumps
from shapegram.drawing.overlays import overlay_png, overlay_svg
from shapegram.drawing.parses import correspondence_sheet, parse_sheet
from shapegram.errors import LimitError
from shapegram.io.neighbour_tables import stream_neighbours
from shapegram.io.part_tables import stream_parts
from shapegram.io.paths import Content
from shapegram.io.writing import as_coco, stream_classifications, stream_parses

ParseDrawing = Literal["tree", "correspondence"]

MAX_DRAWN = 200


def export(
    verb: str,
    results: Iterable[Any],
    format: str,
    inputs: Callable[[], Sequence[Any]],
    view: ParseDrawing = "tree",
    skipped: Sequence[Mapping[str, str]] = (),
) -> Content:
    """`results` may be gone through several times, and tables come a piece at a time, so none is held whole.

    `inputs` gives the curves or the photograph that the results are of. Only drawings need them.
    """
    match verb, format:
        case "classify", _:
            return stream_classifications(results, skipped)
        case "neighbours", _:
            return stream_neighbours(results, skipped)
        case "detect", "coco":
            return dumps(as_coco(results))
        case "detect", _:
            return (overlay_svg if format == "svg" else overlay_png)(inputs()[0], next(iter(results)))
        case _, "parts":
            return stream_parts(results)
        case _, "csv" | "tps":
            return stream_parses(results, "csv" if format == "csv" else "tps")
    if (count := sum(1 for _ in results)) > MAX_DRAWN:
        raise LimitError(f"a drawing holds up to {MAX_DRAWN} parses, and this has {count:,}; draw fewer")
    return (correspondence_sheet if view == "correspondence" else parse_sheet)(inputs(), list(results))
