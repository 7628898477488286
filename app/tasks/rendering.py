"""A result in the format that was asked for. Only a drawing needs the input too, which may have been deleted since."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, cast, get_args

import orjson

from shapegram.app.store.items import Items
from shapegram.app.tasks.written_results import WrittenResults
from shapegram.errors import InputError
from shapegram.io.answers import FORMATS
from shapegram.io.exports import ParseDrawing, export
from shapegram.io.paths import Content
from shapegram.io.study_files import study_file

ResultView = Literal[
    ParseDrawing, "scores", "points", "tests", "pairs", "morphospace", "components", "means", "covariate"
]


def require_format(kind: str, format: str, *, of_dataset: bool) -> None:
    offered = ("json", "coco") if kind == "detect" and of_dataset else FORMATS.get(kind, ("json",))
    if format not in offered:
        raise InputError(f"this result has no {format} form; use format={'|'.join(offered)}")


def render(
    kind: str, written: Callable[[], Iterator[bytes]], format: str, view: ResultView | None, inputs: Callable[[], Items]
) -> Content:
    """`written` gives the result's JSON, a part at a time."""
    if format == "json":
        return written()
    if kind == "analysis":
        return study_file(orjson.loads(b"".join(written())), format, view)
    if view not in (None, *get_args(ParseDrawing)):
        raise InputError(f"only an analysis has the view {view!r}")
    results = WrittenResults(written)
    require_format(kind, format, of_dataset=results.is_list())

    def subjects() -> list[Any]:
        items = inputs()
        return items.take(range(items.count))

    return export(
        kind,
        results,
        format,
        subjects,
        cast(ParseDrawing, view or "tree"),
        results.skipped() if kind in ("classify", "neighbours") else (),
    )
