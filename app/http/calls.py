"""Who is calling, and what they prefer."""

import hashlib
import re
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import BaseModel, Field

from shapegram.app.backend import Backend
from shapegram.app.http.payloads import Payload
from shapegram.app.http.service import OwnerLanes, Service
from shapegram.app.refusals import TooMany, Unauthorized
from shapegram.app.store import keys
from shapegram.app.store.admission import Caller, Retry

MAX_WAIT_SECONDS = 600

_bearer = HTTPBearer(auto_error=False, description="Needed once a key exists: `shapegram keys create NAME`.")


@dataclass(frozen=True)
class _Call:
    request: Request
    service: Service
    caller: Caller

    @property
    def backend(self) -> Backend:
        return self.service.backend

    @property
    def owner(self) -> int:
        return self.caller.owner

    @property
    def lanes(self) -> OwnerLanes:
        return self.service.lanes(self.owner)

    def retry(self, key: str | None, payload: Payload) -> Retry:
        if not key:
            return Retry()
        target = [self.request.scope["path"], sorted(self.request.query_params.multi_items())]
        return Retry(hashlib.sha256(key.encode()).hexdigest(), payload.digest(target))


async def _authenticate(
    request: Request, credentials: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> _Call:
    service: Service = request.app.state.service
    owners = await service.keyring.owners()
    if not owners:
        return _Call(request, service, Caller(keys.FIRST_OWNER, has_key=False))
    if not credentials:
        raise Unauthorized("this service needs an API key; send `Authorization: Bearer KEY`")
    owner = keys.owner_of(owners, credentials.credentials)
    if owner is None:
        raise Unauthorized("the API key is unknown or revoked")
    if not service.rate_limit.allows(owner):
        raise TooMany(f"this key is past its limit of {service.rate_limit.per_second:g} requests a second; slow down")
    return _Call(request, service, Caller(owner, has_key=True))


@dataclass(frozen=True)
class Preferences:
    """The Prefer header (RFC 7240). What is not understood in it is ignored."""

    job: bool
    wait: float


async def _preferences(
    request: Request,
    prefer: Annotated[
        str | None,
        Header(
            description="`respond-async` asks for a job. `wait=N` holds the answer until the job ends, or N seconds."
        ),
    ] = None,
) -> Preferences:
    header = ",".join(request.headers.getlist("prefer")).lower()
    wait = re.search(r'\bwait\s*=\s*"?([0-9]+(\.[0-9]+)?)', header)
    return Preferences("respond-async" in header, min(float(wait[1]), MAX_WAIT_SECONDS) if wait else 0)


class Paging(BaseModel):
    limit: int = Field(default=100, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, le=10**9)


Call = Annotated[_Call, Depends(_authenticate)]
Prefer = Annotated[Preferences, Depends(_preferences)]
IdempotencyKey = Annotated[
    str | None, Header(alias="Idempotency-Key", description="A retry with the same key gets the first answer.")
]
