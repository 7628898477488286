"""Requests and jobs, with the service's refusals as errors in its own words."""

import time
import uuid
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any

import httpx
import orjson

from shapegram.errors import InputError, LimitError, ServiceError, ServiceUnavailableError, ShapegramError
from shapegram.work import Progress

ATTEMPTS = 5
LONGEST_PAUSE = 30
UNFINISHED = ("queued", "running")
ERRORS: dict[int, type[ShapegramError]] = {413: LimitError, 422: InputError}
ERRORS |= dict.fromkeys((429, 502, 503, 504), ServiceUnavailableError)


class Connection:
    def __init__(self, url: str, key: str | None) -> None:
        self.url = url
        try:
            self.http = httpx.Client(
                base_url=f"{url.rstrip('/')}/v1/",
                headers={"Authorization": f"Bearer {key.strip()}"} if key else {},
                timeout=httpx.Timeout(600, connect=10),
            )
        except (httpx.InvalidURL, UnicodeError) as error:
            raise InputError(f"the URL or the key is malformed: {error}") from None

    def request(
        self, method: str, path: str, *, prefer: str | None = None, stream: bool = False, **content: Any
    ) -> httpx.Response:
        """Waits and tries again when the service asks for that. The idempotency key makes this safe."""
        headers = ({"Idempotency-Key": uuid.uuid4().hex} if method == "POST" else {}) | (
            {"Prefer": prefer} if prefer else {}
        )
        if "json" in content:
            content["content"] = orjson.dumps(content.pop("json"), option=orjson.OPT_SERIALIZE_NUMPY)
            headers["Content-Type"] = "application/json"
        for attempt in range(1, ATTEMPTS + 1):
            try:
                response = self.http.send(
                    self.http.build_request(method, path, headers=headers, **content), stream=True
                )
                if not (stream and response.is_success):
                    response.read()
            except httpx.TransportError as error:
                raise ServiceUnavailableError(
                    f"no answer from {self.url} ({error}); start `shapegram serve`, or give another URL"
                ) from None
            pause = response.headers.get("Retry-After", "")
            if response.status_code not in (429, 503) or attempt == ATTEMPTS or not pause.isdecimal():
                break
            time.sleep(min(int(pause), LONGEST_PAUSE))
        if not response.is_success:
            raise _refusal(response)
        return response

    def pieces(self, path: str, params: dict[str, Any]) -> Iterator[bytes]:
        """What a GET answers, as it arrives."""
        with closing(self.request("GET", path, stream=True, params=params)) as response:
            try:
                yield from response.iter_bytes()
            except httpx.TransportError as error:
                raise ServiceUnavailableError(f"the answer broke off ({error}); ask again") from None

    def run(self, path: str, watch: Progress, **content: Any) -> dict[str, Any]:
        """Makes a job, and gives it once it has succeeded. Ctrl-C cancels it, and so does a `watch` that raises."""
        job = self.request("POST", path, prefer="respond-async", **content).json()
        try:
            job = self._follow(job, watch)
        except ServiceError:
            raise
        except BaseException:
            self.request("POST", f"jobs/{job['id']}/cancel")
            raise
        if job["status"] != "succeeded":
            raise ServiceError(job["error"] or f"job {job['id']} was canceled")
        return job

    def _follow(self, job: dict[str, Any], watch: Progress) -> dict[str, Any]:
        while job["status"] in UNFINISHED:
            with suppress(httpx.TransportError), self.http.stream("GET", f"jobs/{job['id']}/events") as events:
                for line in _lines(events):
                    if line.startswith(b"data:"):
                        job = orjson.loads(line.removeprefix(b"data:"))
                        watch(job["progress"]["fraction"], job["progress"]["message"] or "Waiting for a worker")
            if job["status"] in UNFINISHED:  # The stream broke. This says why, or waits before it is opened again.
                job = self.request("GET", f"jobs/{job['id']}", prefer="wait=1").json()
        return job


def _lines(response: httpx.Response) -> Iterator[bytearray]:
    """httpx's own lines also end at characters that JSON's strings may hold, such as U+2028."""
    pending = bytearray()
    for chunk in response.iter_bytes():
        pending += chunk
        if b"\n" in chunk:
            *lines, pending = pending.split(b"\n")
            yield from lines


def _refusal(response: httpx.Response) -> ShapegramError:
    detail = f"{response.url} answered {response.status_code} {response.reason_phrase}"
    if "problem+json" in response.headers.get("Content-Type", ""):
        detail = response.json().get("detail", detail)
    if response.status_code == 401:
        detail += " (give a key, or set SHAPEGRAM_API_KEY)"
    return ERRORS.get(response.status_code, ServiceError)(detail)
