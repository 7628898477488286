"""Curves and photographs as the body of a request. Paths go as they are, without loading the readers."""

import csv
import functools
import io
import zipfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from shapegram.io.paths import files_at, paths_in


class Parcel(NamedTuple):
    content: dict[str, Any]  # Arguments of httpx's `request`.
    subjects: Callable[[], Sequence[Any]]  # What the service will read from it, which drawings need.
    is_small: bool = False  # Whether it is known to be few enough items for an answer at once.
    notes: Mapping[str, Any] = {}  # Of what was read before it was sent.


MAX_AT_ONCE = 200


def parcel_of(
    given: Any, kind: str, reading: Mapping[str, Any], labels: Any = None, *, closed: bool = True, to_keep: bool = False
) -> Parcel:
    """`reading` are the reading options, and `closed` is for bare points. Curves `to_keep` bring their pictures."""

    @functools.cache
    def subjects() -> Any:
        from shapegram.documents import options_of
        from shapegram.io.inputs import as_curves, as_photographs
        from shapegram.io.source import ReadOptions

        options = options_of(ReadOptions, reading)
        if kind == "images":
            return as_photographs(given, labels, options)
        return as_curves(given, labels, options, closed=closed)

    if labels is None and (paths := paths_in(given)):
        fields = {name: value for name, value in reading.items() if value is not None}
        return Parcel({"files": packed(files_at(paths)), "data": fields}, subjects)
    items = subjects()
    if kind == "images":
        content: dict[str, Any] = {"files": packed(_with_label_table(items))}
    elif to_keep and any(curve.picture in items.pictures for curve in items):
        content = {"files": packed(_with_pictures(items, items.pictures))}
    else:
        content = {"json": {"curves": [curve.to_json() for curve in items]}}
    return Parcel(content, subjects, len(items) <= MAX_AT_ONCE, items.notes)


def packed(files: Sequence[tuple[str, bytes]]) -> dict[str, tuple[str, bytes]]:
    """The `file` part of a request: a single file as it is, or else a zip."""
    if len(files) == 1:
        return {"file": files[0]}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files:
            archive.writestr(name, content)
    return {"file": ("files.zip", stream.getvalue())}


def _with_pictures(curves: Sequence[Any], pictures: Mapping[str, bytes]) -> list[tuple[str, bytes]]:
    from shapegram.documents import dumps
    from shapegram.io.archives import IMAGE_SUFFIXES

    # An array has no file name, and the service knows a picture by its extension.
    files = {
        name: name if PurePosixPath(name).suffix.lower() in IMAGE_SUFFIXES else f"{name}.png"
        for name in {curve.picture for curve in curves} & pictures.keys()
    }
    entries = [curve.to_json() | {"picture": files.get(curve.picture)} for curve in curves]
    return [("curves.json", dumps({"curves": entries})), *((files[name], pictures[name]) for name in sorted(files))]


def _with_label_table(photographs: Sequence[Any]) -> list[tuple[str, bytes]]:
    names = [photograph.name for photograph in photographs]
    if len(set(names)) < len(names):
        names = [f"{index} {name}" for index, name in enumerate(names)]
    files = [(name, photograph.content) for name, photograph in zip(names, photographs, strict=True)]
    if not any(photograph.label for photograph in photographs):
        return files
    table = io.StringIO()
    rows = ((name, photograph.label) for name, photograph in zip(names, photographs, strict=True))
    csv.writer(table).writerows([("file", "label"), *rows])
    return [*files, ("labels.csv", table.getvalue().encode())]
