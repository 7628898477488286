"""Every error as application/problem+json (RFC 9457)."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from shapegram.app.http.rates import RateLimit
from shapegram.app.logs import fields, request_id
from shapegram.app.refusals import Refusal
from shapegram.app.store.database import DATABASE_AWAY
from shapegram.documents import dumps
from shapegram.errors import InputError, LimitError

PROMPT_REFUSALS_A_SECOND = 50
FLOOD_PAUSE_SECONDS = 0.75
MEDIA_TYPE = "application/problem+json"
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "1"}}

log = logging.getLogger(__name__)


def answer_problems(app: FastAPI) -> None:
    prompt = RateLimit(PROMPT_REFUSALS_A_SECOND)

    async def handle(request: Request, error: Exception) -> Response:
        problem = problem_for(error)
        # Clients that retry at once would have the process do nothing but refuse them.
        if problem.status_code in (429, 503) and not prompt.allows(problem.status_code):
            await anyio.sleep(FLOOD_PAUSE_SECONDS)
        return problem

    for family in (Refusal, InputError, RequestValidationError, HTTPException, ClientDisconnect):
        app.add_exception_handler(family, handle)


def problem_for(error: Exception) -> Response:
    match error:
        case Refusal():
            return _problem(error.status, str(error))
        case InputError():
            return _problem(413 if isinstance(error, LimitError) else 422, str(error))
        case RequestValidationError():
            found = (f"{'.'.join(map(str, entry['loc']))}: {entry['msg']}" for entry in error.errors()[:5])
            return _problem(422, "; ".join(found))
        case HTTPException():
            return _problem(error.status_code, error.detail, error.headers)
        case ClientDisconnect():
            return _problem(400, "the connection closed before the whole body arrived")
    if isinstance(error, DATABASE_AWAY):
        log.warning("the database did not answer", extra=fields(error=str(error)))
        return _problem(503, "the database is not answering; try again in a moment")
    log.error("request failed", exc_info=error)
    return _problem(500, f"a fault in the service; its log has the details under {request_id.get()}")


def _problem(status: int, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status, "detail": detail}
    return Response(dumps(body), status, headers or HEADERS.get(status), MEDIA_TYPE)
