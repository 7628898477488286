"""Studies of a dataset."""

from fastapi import APIRouter, Response
from pydantic import BaseModel, ConfigDict

from shapegram.app.http import bodies
from shapegram.app.http.calls import Call, IdempotencyKey, Prefer
from shapegram.app.http.dispatch import dispatch
from shapegram.app.http.openapi import gives, takes
from shapegram.app.http.payloads import read_json, read_object
from shapegram.app.http.responses import Job
from shapegram.app.http.uploads import checked
from shapegram.app.routes.datasets import open_for_work
from shapegram.app.tasks.analyse import AnalysisTask
from shapegram.app.tasks.task import Order, Task
from shapegram.studies.whole_study import StudyOptions

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


class ChosenCurves(BaseModel):
    where: bodies.Where = None


class AnalysisRequest(StudyOptions, ChosenCurves):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"terms": ["size", "label"]}]})


@router.post("/{id}/analysis", status_code=202, responses=gives(Job, status=202), openapi_extra=takes(AnalysisRequest))
async def analyse_dataset(call: Call, id: str, prefer: Prefer, key: IdempotencyKey = None) -> Response:
    """The curves' shape space, and permutation tests of what explains it. The job's result also comes as figures."""
    call.lanes.bulk.require_room()
    payload = await read_json(call.request)

    def build() -> Task:
        body = read_object(payload.json or b"{}")
        items = open_for_work(call, id, checked(ChosenCurves, body).where)
        return AnalysisTask(Order({name: value for name, value in body.items() if name != "where"}, items))

    return await dispatch(call, payload, build, lane=call.lanes.bulk, prefer=prefer, key=key)
