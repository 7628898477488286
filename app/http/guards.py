"""The checks that come before any route."""

import ipaddress

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shapegram.app.http.service import Service
from shapegram.app.refusals import Forbidden, Overloaded
from shapegram.errors import LimitError

MAX_OPEN_REQUESTS = 1000
SMALL_BODY = 1 << 20
STALL_SECONDS = 60


class LocalOnly:
    """With no key, only this machine's programs and the service's own page may call it.

    A web site that the user visits can reach loopback too, directly or by pointing its own name there.
    """

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._service = service
        self._keyed = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and not self._keyed and (foreign := _foreign(scope)):
            self._keyed = bool(await self._service.keyring.owners())  # Once there is a key, there always is.
            if not self._keyed:
                raise Forbidden(f"{foreign} is foreign, and with no API key the service answers only on this machine")
        await self._app(scope, receive, send)


def _foreign(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "localhost").lower()
    if not _is_loopback(host):
        return f"the Host {host!r:.100}"
    if (origin := headers.get("origin")) not in (None, f"http://{host}", f"https://{host}"):
        return f"the Origin {origin!r:.100}"
    # An <img> on another site sends no Origin.
    if headers.get("sec-fetch-site") in ("cross-site", "same-site") and scope["path"].startswith("/v1"):
        return "the page that sent this"
    return None


def _is_loopback(host: str) -> bool:
    name, _, port = host.rpartition(":")
    name = (name if port.isdigit() else host).strip("[]")
    try:
        return name == "localhost" or ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


class Intake:
    """Bounds each body as it streams in, all bodies together, and the number of open requests."""

    def __init__(self, app: ASGIApp, service: Service) -> None:
        self._app = app
        self._max_body = service.backend.settings.max_body
        self._open = 0
        self._held = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or not scope["path"].startswith("/v1"):
            return await self._app(scope, receive, send)
        self._require_within_limit(int(Headers(scope=scope).get("content-length", 0)))
        if self._open >= MAX_OPEN_REQUESTS:
            raise Overloaded("the service has too many open requests; try again in a moment")
        size, arriving = 0, True

        async def counted() -> Message:
            nonlocal size, arriving
            try:
                with anyio.fail_after(STALL_SECONDS if arriving else None):
                    message = await receive()
            except TimeoutError:
                raise HTTPException(408, f"nothing of the body came for {STALL_SECONDS} seconds") from None
            arriving, length = message.get("more_body", False), len(message.get("body", b""))
            size += length
            self._held += length
            self._require_within_limit(size)
            if size > SMALL_BODY and self._held > 2 * self._max_body:
                raise Overloaded("the service is taking other large uploads; try again in a moment")
            return message

        self._open += 1
        try:
            return await self._app(scope, counted, send)
        finally:
            self._open -= 1
            self._held -= size

    def _require_within_limit(self, size: int) -> None:
        if size > self._max_body:
            limit = self._max_body.human_readable(separator=" ")
            raise LimitError(f"the body is over the limit of {limit} ({self._max_body:,} bytes); send less at a time")
