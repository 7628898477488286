"""From a request's body to curves or photographs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, Field, Json, TypeAdapter

from shapegram.app.http import bodies
from shapegram.app.http.payloads import Payload, read_with_points
from shapegram.app.store.items import CURVE_ID, MAX_ITEMS, Kind, Upload
from shapegram.documents import validated
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Curve, fields_in
from shapegram.io.answers import notes_in, notes_of
from shapegram.io.images import ImageFile
from shapegram.io.reading import read_curves, read_images
from shapegram.io.source import ReadOptions
from shapegram.models.skipping import read_sparingly

Body = TypeVar("Body", bound=BaseModel)
Input = Upload | bodies.DatasetReference

_WHERE: TypeAdapter[dict[str, Any]] = TypeAdapter(
    Json[Annotated[dict[str, Any], Field(max_length=bodies.MAX_CONDITIONS)]]
)
_schemas: dict[type, TypeAdapter[Any]] = {}


def checked(model: type[Body], given: object, name: str = "body") -> Body:
    if model not in _schemas:
        _schemas[model] = TypeAdapter(model)
    return validated(_schemas[model], given, name)


def read_options(payload: Payload) -> bodies.Files:
    return checked(bodies.Files, {**payload.fields, "file": []}, "form")


def new_dataset(payload: Payload) -> Upload:
    """Whatever is usable goes in, and the rest is listed."""
    if payload.files:
        form = checked(bodies.DatasetFiles, {**payload.fields, "file": []}, "form")
        return _without_ids(replace(_read_files(payload, form.kind, form), name=form.name))
    body = checked(bodies.NewDataset, read_with_points(payload.json))
    return _without_ids(replace(_usable(body.curves), name=body.name))


def more_curves(payload: Payload) -> Upload:
    """As `new_dataset`, for one that exists."""
    if payload.files:
        return _without_ids(_read_files(payload, "curves", read_options(payload)))
    return _without_ids(_usable(checked(bodies.InlineCurves, read_with_points(payload.json)).curves))


def conditions_in(where: str | None, labels: list[str] | None) -> dict[str, Any]:
    """The conditions of a query string."""
    conditions = {} if where is None else validated(_WHERE, where, "where")
    if labels and "label" in conditions:
        raise InputError("both `label` and `where` choose labels; give one")
    return conditions | ({"label": labels} if labels else {})


def patched(curve: Curve, given: dict[str, Any]) -> Curve:
    """The curve with the fields that are given. A curve as it was fetched may be sent back."""
    change = checked(bodies.CurveChange, fields_in(given))
    fields = {name: getattr(change, name) for name in change.model_fields_set}
    for name in "id", "picture":
        if fields.pop(name, getattr(curve, name)) != getattr(curve, name):
            raise InputError(f"a curve's {name} never changes; leave it out")
    if change.data is not None:
        fields["data"] = curve.data | change.data
    return replace(curve, **fields)


def items_or_dataset_id(payload: Payload, kind: Kind, *, sparing: bool = False) -> Input:
    """Results are matched to JSON curves by position, so here one bad curve refuses them all."""
    if payload.files:
        read, options = partial(_read_files, payload, kind), read_options(payload)
        return read_sparingly(read, options) if sparing else read(options)
    body = read_with_points(payload.json)
    if "dataset_id" in body:
        return checked(bodies.DatasetReference, body)
    curves = []
    for at, entry in enumerate(_few_enough(checked(bodies.InlineCurves, body).curves)):
        try:
            curves.append(_curve(entry))
        except InputError as error:
            raise type(error)(f"{_name_of(entry, at)}: {error}") from None
    return Upload("curves", curves)


def photograph_or_dataset_id(payload: Payload) -> Input:
    if not payload.files:
        body = read_with_points(payload.json)
        if "dataset_id" not in body:
            raise InputError('send one photograph as a multipart `file`, or JSON {"dataset_id": ...}')
        return checked(bodies.DatasetReference, body)
    if payload.fields:
        raise InputError(f"{next(iter(payload.fields))!r:.60} is a form field; put options in the query string")
    if len(payload.files) > 1:
        raise InputError("this takes one photograph; upload several as a dataset with kind=images, and send its id")
    name, content = payload.files[0]
    return Upload("images", [ImageFile(name, None, content)])


def _read_files(payload: Payload, kind: Kind, options: ReadOptions) -> Upload:
    reading = (read_images if kind == "images" else read_curves)(payload.files, options)
    return Upload(kind, _few_enough(reading.items), notes_of(reading), pictures=reading.pictures, from_files=True)


def _usable(entries: Sequence[object]) -> Upload:
    curves: list[Curve] = []
    refused: list[tuple[str, InputError]] = []
    for at, entry in enumerate(_few_enough(entries)):
        try:
            curves.append(_curve(entry))
        except InputError as error:
            refused.append((_name_of(entry, at), error.with_traceback(None)))
    if not curves:
        name, first = refused[0]
        raise type(first)(f"no curve is usable. {name}: {first}")
    skipped = [{"name": name, "reason": str(error)} for name, error in refused]
    return Upload("curves", curves, notes_in({"skipped": skipped}))


def _without_ids(upload: Upload) -> Upload:
    """A stored curve gets a new id. One that its owner gave it is kept, as `source_id` in its data."""

    def without_id(item: Any) -> Any:
        if not isinstance(item, Curve) or item.id is None:
            return item
        return replace(
            item, id=None, data=item.data if CURVE_ID.fullmatch(item.id) else {"source_id": item.id} | item.data
        )

    return replace(upload, items=list(map(without_id, upload.items)))


def _few_enough(items: Sequence[Any]) -> Sequence[Any]:
    if len(items) > MAX_ITEMS:
        raise LimitError(f"there are {len(items):,} items, and the limit is {MAX_ITEMS:,}; split them")
    return items


def _curve(given: object) -> Curve:
    if not isinstance(given, dict):
        raise InputError('a curve must be an object such as {"points": [[x, y], ...]}')
    return Curve(**vars(checked(bodies.CurveEntry, fields_in(given), "curve")))


def _name_of(entry: object, at: int) -> str:
    name = entry.get("name") if isinstance(entry, dict) else None
    return name[:1000] if name and isinstance(name, str) else f"curves[{at}]"
