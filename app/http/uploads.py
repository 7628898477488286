"""From a request's body to curves or photographs."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, TypeAdapter

from shapegram.app.http import bodies
from shapegram.app.http.payloads import Payload, read_with_points
from shapegram.app.store.datasets import Kind, Upload
from shapegram.documents import validated
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Curve, Skipped
from shapegram.io.images import ImageFile
from shapegram.io.reading import read_curves, read_images

Body = TypeVar("Body", bound=BaseModel)

_schemas: dict[type, TypeAdapter[Any]] = {}


def checked(model: type[Body], given: object, name: str = "body") -> Body:
    if model not in _schemas:
        _schemas[model] = TypeAdapter(model)
    return validated(_schemas[model], given, name)


def new_dataset(payload: Payload) -> Upload:
    """Whatever is usable goes in, and the rest is listed."""
    if payload.files:
        form = checked(bodies.DatasetFiles, {**payload.fields, "file": []}, "form")
        return _read_files(payload, form.kind, form, form.name)
    body = checked(bodies.NewDataset, read_with_points(payload.json))
    curves: list[Curve] = []
    refused: list[tuple[str, InputError]] = []
    for at, entry in enumerate(_few_enough(body.curves)):
        try:
            curves.append(_curve(entry))
        except InputError as error:
            refused.append((_name_of(entry, at), error.with_traceback(None)))
    if not curves:
        name, first = refused[0]
        raise type(first)(f"no curve is usable. {name}: {first}")
    return Upload("curves", curves, [Skipped(name, str(error)) for name, error in refused], body.name)


def items_or_dataset_id(payload: Payload, kind: Kind) -> Upload | str:
    """Results are matched to JSON curves by position, so here one bad curve refuses them all."""
    if payload.files:
        return _read_files(payload, kind, checked(bodies.Files, {**payload.fields, "file": []}, "form"))
    body = read_with_points(payload.json)
    if "dataset_id" in body:
        return checked(bodies.DatasetReference, body).dataset_id
    curves = []
    for at, entry in enumerate(_few_enough(checked(bodies.InlineCurves, body).curves)):
        try:
            curves.append(_curve(entry))
        except InputError as error:
            raise type(error)(f"{_name_of(entry, at)}: {error}") from None
    return Upload("curves", curves)


def photograph_or_dataset_id(payload: Payload) -> Upload | str:
    if not payload.files:
        body = read_with_points(payload.json)
        if "dataset_id" not in body:
            raise InputError('send one photograph as a multipart `file`, or JSON {"dataset_id": ...}')
        return checked(bodies.DatasetReference, body).dataset_id
    if payload.fields:
        raise InputError(f"{next(iter(payload.fields))!r:.60} is a form field; put options in the query string")
    if len(payload.files) > 1:
        raise InputError("this takes one photograph; upload several as a dataset with kind=images, and send its id")
    name, content = payload.files[0]
    return Upload("images", [ImageFile(name, None, content)])


def _read_files(payload: Payload, kind: Kind, options: bodies.Files, name: str | None = None) -> Upload:
    items, skipped, *_ = (read_images if kind == "images" else read_curves)(payload.files, options)
    return Upload(kind, _few_enough(items), skipped, name)


def _few_enough(items: Sequence[Any]) -> Sequence[Any]:
    if len(items) > bodies.MAX_ITEMS:
        raise LimitError(f"there are {len(items):,} items, and the limit is {bodies.MAX_ITEMS:,}; split them")
    return items


def _curve(given: object) -> Curve:
    if not isinstance(given, dict):
        raise InputError('a curve must be an object such as {"points": [[x, y], ...]}')
    entry = checked(bodies.CurveEntry, given, "curve")
    points: Any = entry.points
    return Curve(points, entry.closed, entry.name, entry.label or None, entry.landmarks or {}, entry.scale)


def _name_of(entry: object, at: int) -> str:
    name = entry.get("name") if isinstance(entry, dict) else None
    return name[:1000] if name and isinstance(name, str) else f"curves[{at}]"
