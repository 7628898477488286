"""A dataset's curves: listing, adding, changing and removing them."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Query, Response
from sqlalchemy import Connection

from shapegram.app.http import bodies, uploads
from shapegram.app.http.calls import Call, IdempotencyKey
from shapegram.app.http.dispatch import only_once
from shapegram.app.http.openapi import gives, takes
from shapegram.app.http.payloads import Payload, read_json, read_json_or_files, read_object
from shapegram.app.http.responses import Addition, CurveFormat, CurveList, as_json, as_picture, as_stream
from shapegram.app.refusals import NotFound
from shapegram.app.routes.datasets import open_dataset
from shapegram.app.store import datasets, stored_pictures
from shapegram.app.store.admission import Retry, within_quota
from shapegram.app.store.edits import Change, Edit, editing
from shapegram.app.store.items import MAX_ITEMS, curve_in, find_curve
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io.answers import notes_of
from shapegram.io.side_tables import described, only_tables
from shapegram.io.writing import stream_curves

STAND_IN = np.array([[0.0, 0], [1, 0], [0, 1]])

router = APIRouter(prefix="/v1/datasets/{id}/curves", tags=["datasets"])


@router.get("", responses=gives(CurveList, ["csv", "tps", "svg"]))
async def get_curves(
    call: Call,
    id: str,
    format: Literal[CurveFormat, "tpsdig"] = "json",
    limit: Annotated[int, Query(ge=1, description="By default, all of them.")] = MAX_ITEMS,
    offset: Annotated[int, Query(ge=0)] = 0,
    label: Annotated[list[str] | None, Query(description="Only the curves of these labels.")] = None,
    where: Annotated[str | None, Query(description=f"A JSON object. {bodies.WHERE}")] = None,
) -> Response:
    """The curves, in the order and coordinates that they came in. `X-Total-Count` counts those that are chosen."""

    def write() -> Response:
        with call.backend.engine.connect() as db:
            _require_curves(call, db, id)
        dataset = open_dataset(call, id, uploads.conditions_in(where, label))
        page = range(dataset.count)[offset:][:limit]
        answer = as_stream(stream_curves(dataset.each(page), format, dataset.fields(page)), format, call.lanes.bulk)
        answer.headers["X-Total-Count"] = str(dataset.count)
        return answer

    return await call.lanes.bulk.run(write)


@router.post(
    "",
    status_code=201,
    responses=gives(Addition, status=201) | gives(Addition),
    openapi_extra=takes(bodies.InlineCurves, form=bodies.Files),
)
async def add_curves(call: Call, id: str, key: IdempotencyKey = None) -> Response:
    """Add curves or files, as an upload takes them. A table alone describes the curves that are there, with a 200."""
    call.lanes.bulk.require_room()
    await call.service.query(lambda db: _require_curves(call, db, id))
    payload = await read_json_or_files(call.request)
    payload.fields.update(call.request.query_params)

    def store(retry: Retry) -> str:
        apply = _describing(call, id, payload) or _adding(payload)
        with within_quota(call.backend.engine, call.caller, call.backend.settings) as db:
            with editing(db, id) as edit:
                answer = apply(edit)
            return datasets.note_addition(db, call.owner, id, answer, **asdict(retry))

    def add() -> Response:
        addition = only_once(call, key, payload, store)
        with call.backend.engine.connect() as db:
            dataset = datasets.described(datasets.find(db, call.owner, id))
            answer = datasets.answer_to_addition(db, id, addition)
        return as_json(dataset | answer, 201 if answer["added"] else 200)

    return await call.lanes.bulk.run(add)


@router.get("/{curve_id}", responses=gives(bodies.CurveEntry))
def get_curve(call: Call, id: str, curve_id: str) -> Response:
    with call.backend.engine.connect() as db:
        _require_curves(call, db, id)
        return as_json(curve_in(find_curve(db, id, curve_id)).to_json())


@router.patch("/{curve_id}", responses=gives(bodies.CurveEntry), openapi_extra=takes(bodies.CurveChange))
async def change_curve(call: Call, id: str, curve_id: str) -> Response:
    """Change the fields given. Jobs that were accepted earlier still see the curve as it was."""
    call.lanes.bulk.require_room()
    await call.service.query(lambda db: _require_curves(call, db, id))
    payload = await read_json(call.request)

    def change() -> Response:
        given = read_object(payload.json)
        with within_quota(call.backend.engine, call.caller, call.backend.settings) as db, editing(db, id) as edit:
            edit.change({curve_id: lambda old: uploads.patched(old, given)})
            return as_json(curve_in(find_curve(db, id, curve_id)).to_json())

    return await call.lanes.bulk.run(change)


@router.delete("/{curve_id}", status_code=204)
def delete_curve(call: Call, id: str, curve_id: str) -> None:
    """Its picture goes too, unless another curve has it. Its id is never used again."""
    with call.backend.engine.begin() as db:
        _require_curves(call, db, id)
        with editing(db, id) as edit:
            edit.remove(curve_id)


@router.get(
    "/{curve_id}/picture", response_class=Response, responses=gives(formats=["image/*", "application/octet-stream"])
)
def get_picture(call: Call, id: str, curve_id: str) -> Response:
    """The picture that the curve was traced from or drawn on, as it was uploaded."""
    with call.backend.engine.connect() as db:
        _require_curves(call, db, id)
        content = stored_pictures.content_of(db, id, find_curve(db, id, curve_id).picture)
    if content is None:
        raise NotFound(f"no picture came with {curve_id}")
    return as_picture(content)


def _require_curves(call: Call, db: Connection, id: str) -> None:
    if datasets.kind_of(db, call.owner, id) != "curves":
        raise InputError(f"this dataset holds photographs, not curves; see /v1/datasets/{id}/images/0")


def _adding(payload: Payload) -> Callable[[Edit], dict[str, Any]]:
    upload = uploads.more_curves(payload)
    return lambda edit: {"added": edit.add(upload), "changed": [], **upload.notes}


def _describing(call: Call, id: str, payload: Payload) -> Callable[[Edit], dict[str, Any]] | None:
    """The edit that the files make, if they are only tables about the dataset's curves."""
    if not payload.files or not only_tables(payload.files, options := uploads.read_options(payload)):
        return None
    dataset = open_dataset(call, id)
    # A table says nothing of points, and those of a whole dataset may not fit in memory.
    curves = [Curve(STAND_IN, **fields) for fields in dataset.fields(range(dataset.count))]
    if not only_tables(payload.files, options, curves):
        return None
    reading = described(curves, payload.files, options)
    changes = {
        str(old.id): change for old, new in zip(curves, reading.items, strict=True) if (change := _between(old, new))
    }
    return lambda edit: {"added": [], "changed": edit.change(changes), **notes_of(reading)}


def _between(old: Curve, new: Curve) -> Change | None:
    """What a table changed, and no more, since the curve may be edited before that is stored."""
    fields = {name: getattr(new, name) for name in ("label", "group") if getattr(new, name) != getattr(old, name)}
    data = {key: value for key, value in new.data.items() if old.data.get(key) != value}
    if not fields and not data:
        return None
    return lambda curve: replace(curve, **fields, data=curve.data | data)
