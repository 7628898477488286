"""Example data that the service draws itself."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from shapegram.app.http.calls import Call
from shapegram.app.http.openapi import gives
from shapegram.app.http.responses import CurveFormat, CurveList, as_curves
from shapegram.examples.leaves import example_curves
from shapegram.examples.scenes import example_photograph

Seed = Annotated[int, Query(ge=0, lt=2**63)]

router = APIRouter(prefix="/v1/examples", tags=["examples"])


@router.get("/curves", responses=gives(CurveList, ["csv", "tps", "svg"]))
async def get_example_curves(
    call: Call, per_label: Annotated[int, Query(ge=1, le=500)] = 12, seed: Seed = 0, format: CurveFormat = "json"
) -> Response:
    """Labelled leaves, as a body that `POST /v1/datasets` takes."""
    return await call.lanes.bulk.run(lambda: as_curves(example_curves(per_label, seed), format))


@router.get("/photograph", response_class=Response, responses=gives(formats=["image/jpeg"]))
async def get_example_photograph(call: Call, seed: Seed = 0) -> Response:
    """A scene that holds such leaves."""
    return Response(await call.lanes.bulk.run(lambda: example_photograph(seed)), media_type="image/jpeg")
