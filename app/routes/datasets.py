"""Datasets of curves or photographs."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from shapegram.app.http import bodies
from shapegram.app.http.calls import Call, IdempotencyKey, Paging
from shapegram.app.http.dispatch import only_once
from shapegram.app.http.openapi import gives, takes
from shapegram.app.http.payloads import read_json, read_json_or_files, read_object
from shapegram.app.http.responses import Dataset, Page, as_json, as_picture
from shapegram.app.http.uploads import checked, new_dataset
from shapegram.app.refusals import NotFound
from shapegram.app.store import datasets, jobs, owned
from shapegram.app.store.admission import Retry, within_quota
from shapegram.app.store.items import Conditions, Stored

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


def open_dataset(call: Call, id: str, where: Conditions | None = None) -> Stored:
    with call.backend.engine.connect() as db:
        datasets.kind_of(db, call.owner, id)
    return Stored(call.backend.engine, id, where)


def open_for_work(call: Call, id: str, where: Conditions | None) -> Stored:
    dataset = open_dataset(call, id, where)
    dataset.require_some()
    return dataset


@router.post(
    "",
    status_code=201,
    responses=gives(Dataset, status=201),
    openapi_extra=takes(bodies.NewDataset, form=bodies.DatasetFiles),
)
async def create_dataset(call: Call, key: IdempotencyKey = None) -> Response:
    """Upload curves as JSON, or files of any supported kind. In a zip, a file's folder is its label."""
    call.lanes.bulk.require_room()
    payload = await read_json_or_files(call.request)
    payload.fields.update(call.request.query_params)

    def store(retry: Retry) -> str:
        upload = new_dataset(payload)
        with within_quota(call.backend.engine, call.caller, call.backend.settings) as db:
            return datasets.add(db, call.owner, upload, **asdict(retry))

    id = await call.lanes.bulk.run(lambda: only_once(call, key, payload, store))
    row = await call.service.query(lambda db: datasets.find(db, call.owner, id))
    return as_json(datasets.described(row), 201, f"{router.prefix}/{id}")


@router.get("", responses=gives(Page[Dataset]))
def list_datasets(call: Call, paging: Annotated[Paging, Query()]) -> Response:
    with call.backend.engine.connect() as db:
        rows, total = owned.page(db, datasets.visible_to(call.owner), paging.limit, paging.offset)
    return as_json({"items": [datasets.described(row) for row in rows], "total": total})


@router.get("/{id}", responses=gives(Dataset))
def get_dataset(call: Call, id: str) -> Response:
    with call.backend.engine.connect() as db:
        return as_json(datasets.described(datasets.find(db, call.owner, id)))


@router.patch("/{id}", responses=gives(Dataset), openapi_extra=takes(bodies.NewName))
async def rename_dataset(call: Call, id: str) -> Response:
    payload = await read_json(call.request)

    def rename() -> Response:
        with call.backend.engine.begin() as db:
            datasets.kind_of(db, call.owner, id)
            datasets.rename(db, id, checked(bodies.NewName, read_object(payload.json)).name)
            return as_json(datasets.described(datasets.find(db, call.owner, id)))

    return await call.lanes.bulk.run(rename)


@router.delete("/{id}", status_code=204)
def delete_dataset(call: Call, id: str) -> None:
    """Grammars that were trained on it stay. While an unfinished job uses it, the answer is 409."""
    with call.backend.engine.begin() as db:
        datasets.find(db, call.owner, id)
        jobs.require_unused(db, id)
        datasets.remove(db, id)


@router.get("/{id}/images/{index}", response_class=Response, responses=gives(formats=["image/*"]))
def get_image(call: Call, id: str, index: Annotated[int, Path(ge=0)]) -> Response:
    """One photograph, as it was uploaded."""
    dataset = open_dataset(call, id)
    if dataset.kind != "images" or index >= dataset.count:
        raise NotFound(f"there is no photograph {index}; this dataset holds {dataset.count:,} {dataset.kind}")
    return as_picture(dataset.take([index])[0].content)
