"""A result in the formats other than JSON. Only a drawing needs the input too, which may have been deleted since."""

from collections.abc import Callable
from typing import Literal

import orjson

from shapegram.app.encoding import dumps
from shapegram.app.store.datasets import Items
from shapegram.drawing.overlays import overlay_png, overlay_svg
from shapegram.drawing.parses import correspondence_sheet, parse_sheet
from shapegram.errors import InputError, LimitError
from shapegram.io.writing import as_coco, write_classifications, write_parses

ParseDrawing = Literal["tree", "correspondence"]

MAX_DRAWN = 200
FORMATS = {"classify": ["csv"], "parse": ["csv", "tps", "svg"], "detect": ["svg", "png", "coco"]}


def require_format(kind: str, format: str, *, of_dataset: bool) -> None:
    offered = ["json", *(["coco"] if kind == "detect" and of_dataset else FORMATS.get(kind, []))]
    if format not in offered:
        raise InputError(f"this result has no {format} form; use format={'|'.join(offered)}")


def render(kind: str, written: bytes, format: str, view: ParseDrawing, inputs: Callable[[], Items]) -> str | bytes:
    if format == "json":
        return written
    result = orjson.loads(written)
    require_format(kind, format, of_dataset="results" in result)
    results = result.get("results", [result])
    match kind, format:
        case "classify", _:
            return write_classifications(results)
        case "detect", "coco":
            return dumps(as_coco(results))
        case "detect", _:
            return (overlay_svg if format == "svg" else overlay_png)(inputs().take([0])[0].content, result)
        case _, "csv" | "tps":
            return write_parses(results, "csv" if format == "csv" else "tps")
    if len(results) > MAX_DRAWN:
        raise LimitError(f"a drawing holds up to {MAX_DRAWN} parses, and this has {len(results):,}; send fewer")
    sheet = correspondence_sheet if view == "correspondence" else parse_sheet
    return sheet(inputs().take(range(len(results))), results)
