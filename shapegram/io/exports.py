"""Results in the formats other than JSON."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from shapegram.documents import dumps
from shapegram.drawing.overlays import overlay_png, overlay_svg
from shapegram.drawing.parses import correspondence_sheet, parse_sheet
from shapegram.errors import LimitError
from shapegram.io.writing import as_coco, write_classifications, write_parses

ParseDrawing = Literal["tree", "correspondence"]

MAX_DRAWN = 200


def export(
    verb: str, results: Sequence[Any], format: str, inputs: Callable[[], Sequence[Any]], view: ParseDrawing = "tree"
) -> str | bytes:
    """`inputs` gives the curves or the photograph that the results are of. Only drawings need them."""
    match verb, format:
        case "classify", _:
            return write_classifications(results)
        case "detect", "coco":
            return dumps(as_coco(results))
        case "detect", _:
            return (overlay_svg if format == "svg" else overlay_png)(inputs()[0], results[0])
        case _, "csv" | "tps":
            return write_parses(results, "csv" if format == "csv" else "tps")
    if len(results) > MAX_DRAWN:
        raise LimitError(f"a drawing holds up to {MAX_DRAWN} parses, and this has {len(results):,}; draw fewer")
    return (correspondence_sheet if view == "correspondence" else parse_sheet)(inputs(), results)
