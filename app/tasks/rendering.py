"""A result in the format that was asked for. Only a drawing needs the input too, which may have been deleted since."""

from collections.abc import Callable
from typing import Any

import orjson

from shapegram.app.store.datasets import Items
from shapegram.errors import InputError
from shapegram.io.answers import FORMATS
from shapegram.io.exports import ParseDrawing, export
from shapegram.io.paths import bytes_of


def require_format(kind: str, format: str, *, of_dataset: bool) -> None:
    offered = ("json", "coco") if kind == "detect" and of_dataset else FORMATS.get(kind, ("json",))
    if format not in offered:
        raise InputError(f"this result has no {format} form; use format={'|'.join(offered)}")


def render(kind: str, written: bytes, format: str, view: ParseDrawing, inputs: Callable[[], Items]) -> str | bytes:
    if format == "json":
        return written
    result = orjson.loads(written)
    require_format(kind, format, of_dataset="results" in result)
    results = result.get("results", [result])

    def subjects() -> list[Any]:
        return inputs().take(range(len(results)))

    return b"".join(bytes_of(export(kind, results, format, subjects, view, result.get("skipped", ()))))
