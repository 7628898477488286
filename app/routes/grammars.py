"""Making, reading, renaming and deleting grammars."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Response

from shapegram.app.catalogue import examples, to_store
from shapegram.app.http import bodies
from shapegram.app.http.calls import Call, IdempotencyKey, Paging, Prefer
from shapegram.app.http.dispatch import dispatch
from shapegram.app.http.openapi import gives, takes
from shapegram.app.http.payloads import read_json, read_object
from shapegram.app.http.responses import (
    CurveFormat,
    CurveList,
    GrammarSummary,
    Job,
    Page,
    as_curves,
    as_format,
    as_json,
)
from shapegram.app.http.uploads import checked
from shapegram.app.refusals import Forbidden
from shapegram.app.routes.datasets import open_dataset, open_for_work
from shapegram.app.store import grammars, jobs, owned
from shapegram.app.store.admission import within_quota
from shapegram.app.tasks.task import Order, Task
from shapegram.app.tasks.train import training
from shapegram.drawing.sheets import sample_sheet
from shapegram.geometry.curve import Curve
from shapegram.grammar.document import GrammarDocument
from shapegram.models.loading import load

MAX_SAMPLES = 1000
LEFT_OUT_OF_LISTS = ("history", "report")

router = APIRouter(prefix="/v1/grammars", tags=["grammars"])


@router.post(
    "/train",
    status_code=202,
    responses=gives(Job, status=202),
    openapi_extra=takes(bodies.TrainShapes, bodies.TrainKeypoints),
)
async def train(call: Call, prefer: Prefer, key: IdempotencyKey = None) -> Response:
    """Learn a shape grammar from curves, or a keypoint grammar from photographs. The result has `grammar_id`."""
    payload = await read_json(call.request)

    def build() -> Task:
        body = read_object(payload.json)
        sources = checked(bodies.TrainingSources, body)
        items = open_for_work(call, sources.dataset_id, sources.where)
        background = (
            None if sources.background_dataset_id is None else open_dataset(call, sources.background_dataset_id)
        )
        options = {name: value for name, value in body.items() if name not in bodies.TrainingSources.model_fields}
        return training(Order(options | {"name": sources.name or items.name}, items, background))

    return await dispatch(call, payload, build, lane=call.lanes.bulk, prefer=prefer, key=key)


@router.post("", status_code=201, responses=gives(GrammarSummary, status=201), openapi_extra=takes(GrammarDocument))
async def create_grammar(call: Call, name: Annotated[bodies.Name | None, Query()] = None) -> Response:
    """Upload a hand-built grammar, or an export of either kind."""
    call.lanes.bulk.require_room()
    payload = await read_json(call.request)

    def store() -> Response:
        document = read_object(payload.json)
        model, exported = load(document), checked(bodies.ExportedFields, document, "grammar")
        grammar = to_store(model, name or exported.name, exported.trained_on)
        with within_quota(call.backend.engine, call.caller, call.backend.settings) as db:
            grammars.add(db, call.owner, grammar)
        return as_json(call.backend.catalogue.described(call.owner, grammar.id), 201, f"{router.prefix}/{grammar.id}")

    return await call.lanes.bulk.run(store)


@router.get("", responses=gives(Page[GrammarSummary]))
def list_grammars(call: Call, paging: Annotated[Paging, Query()]) -> Response:
    """Your grammars, and after them the examples, without their training history."""
    with call.backend.engine.connect() as db:
        rows, total = owned.page(db, grammars.visible_to(call.owner), paging.limit, paging.offset)
    names = list(examples())[max(paging.offset - total, 0) :][: paging.limit - len(rows)]
    found = [*map(grammars.described, rows), *(call.backend.catalogue.described(call.owner, name) for name in names)]
    items = [{name: value for name, value in item.items() if name not in LEFT_OUT_OF_LISTS} for item in found]
    return as_json({"items": items, "total": total + len(examples())})


@router.get("/{id}", responses=gives(GrammarSummary))
def get_grammar(call: Call, id: str) -> Response:
    return as_json(call.backend.catalogue.described(call.owner, id))


@router.patch("/{id}", responses=gives(GrammarSummary), openapi_extra=takes(bodies.NewName))
async def rename_grammar(call: Call, id: str) -> Response:
    if id in examples():
        raise Forbidden(f"{id} is an example that everyone shares, and cannot be renamed")
    payload = await read_json(call.request)

    def rename() -> Response:
        with call.backend.engine.begin() as db:
            row = grammars.find(db, call.owner, id)
            grammars.rename(db, row, checked(bodies.NewName, read_object(payload.json)).name)
        return as_json(call.backend.catalogue.described(call.owner, id))

    return await call.lanes.bulk.run(rename)


@router.delete("/{id}", status_code=204)
def delete_grammar(call: Call, id: str) -> None:
    """While an unfinished job uses it, the answer is 409."""
    if id in examples():
        raise Forbidden(f"{id} is an example that everyone shares, and cannot be deleted")
    with call.backend.engine.begin() as db:
        grammars.check(db, call.owner, id)
        jobs.require_unused(db, id)
        grammars.remove(db, id)


@router.get("/{id}/export", responses=gives(dict[str, Any]))
async def export_grammar(call: Call, id: str) -> Response:
    """The versioned document, which `POST /v1/grammars` takes."""
    return as_format(await call.lanes.bulk.run(lambda: call.backend.catalogue.exported(call.owner, id)), "json")


@router.get("/{id}/report", responses=gives(dict[str, Any]))
async def get_report(call: Call, id: str) -> Response:
    """The EM history, the cross-validated accuracy and confusion, and the training curves that look wrong."""
    return await call.lanes.bulk.run(lambda: as_json(call.backend.catalogue.model(call.owner, id).report))


@router.get("/{id}/drawing", response_class=Response, responses=gives(formats=["svg"]))
async def get_drawing(call: Call, id: str) -> Response:
    """A shape grammar's rules, or a keypoint grammar's AND-OR graph."""

    return as_format(await call.lanes.bulk.run(lambda: call.backend.catalogue.model(call.owner, id).drawing()), "svg")


@router.get("/{id}/samples", responses=gives(CurveList, ["csv", "tps", "svg"]))
async def get_samples(
    call: Call,
    id: str,
    count: Annotated[int, Query(ge=1, le=MAX_SAMPLES)] = 12,
    seed: Annotated[int, Query(ge=0, lt=2**63, description="The same seed gives the same samples.")] = 0,
    label: Annotated[str | None, Query(description="By default, all of them.")] = None,
    raw: Annotated[bool, Query(description="The grammar's exact draws, which may cross themselves.")] = False,
    format: CurveFormat = "json",
) -> Response:
    """New shapes, drawn from the grammar."""

    def draw() -> Response:
        model = call.backend.catalogue.model(call.owner, id)
        return _as_shapes(model.sample(count, seed=seed, label=label or None, raw=raw), format)

    return await call.lanes.bulk.run(draw)


@router.get("/{id}/typical", responses=gives(CurveList, ["csv", "tps", "svg"]))
async def get_typical(call: Call, id: str, format: CurveFormat = "json") -> Response:
    """Each label's typical shape."""

    def draw() -> Response:
        return _as_shapes(call.backend.catalogue.model(call.owner, id).typical(), format)

    return await call.lanes.bulk.run(draw)


def _as_shapes(curves: list[Curve], format: CurveFormat) -> Response:
    return as_format(sample_sheet(curves), format) if format == "svg" else as_curves(curves, format)
