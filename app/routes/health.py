"""For load balancers and Prometheus. None of these needs a key."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from shapegram.app.http.openapi import gives
from shapegram.app.http.responses import Health, as_json
from shapegram.app.http.service import Service
from shapegram.app.refusals import Overloaded
from shapegram.app.store import keys

router = APIRouter(tags=["health"])


@router.get("/healthz", responses=gives(Health))
async def alive() -> Response:
    """The process lives."""
    return as_json({"status": "ok"})


@router.get("/readyz", responses=gives(Health))
async def ready(request: Request) -> Response:
    """The kernels are compiled, and the database answers."""
    service: Service = request.app.state.service
    if not service.warm:
        raise Overloaded("the kernels are being compiled; try again in a moment")
    await service.query(keys.any_exist)
    return as_json({"status": "ok"})


@router.get("/metrics", response_class=Response, responses=gives(formats=["text/plain"]))
def metrics(request: Request) -> Response:
    """Latency by route, and the state of the queues."""
    return Response(generate_latest(request.app.state.metrics.registry), media_type=CONTENT_TYPE_LATEST)
