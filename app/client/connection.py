"""Requests and jobs, with the service's refusals as errors in its own words."""

import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import httpx
import orjson

ATTEMPTS = 5
LONGEST_PAUSE = 30
UNFINISHED = ("queued", "running")


class Failure(Exception):
    """The service refused the request, or the job failed."""

    exit_code = 1


class Unreachable(Failure):
    """The service is down or busy, and the same command may work later."""

    exit_code = 3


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
            raise Failure(f"--url or --key is malformed: {error}") from None

    def request(self, method: str, path: str, *, prefer: str | None = None, **content: Any) -> httpx.Response:
        """Waits and tries again when the service asks for that. The idempotency key makes this safe."""
        headers = ({"Idempotency-Key": uuid.uuid4().hex} if method == "POST" else {}) | (
            {"Prefer": prefer} if prefer else {}
        )
        for attempt in range(1, ATTEMPTS + 1):
            try:
                response = self.http.request(method, path, headers=headers, **content)
            except httpx.TransportError as error:
                raise Unreachable(
                    f"no answer from {self.url} ({error}); start `shapegram serve`, or set --url"
                ) from None
            pause = response.headers.get("Retry-After", "")
            if response.status_code not in (429, 503) or attempt == ATTEMPTS or not pause.isdecimal():
                break
            time.sleep(min(int(pause), LONGEST_PAUSE))
        if not response.is_success:
            raise _refusal(response)
        return response

    def run(self, path: str, watch: Callable[[float, str], None], **content: Any) -> dict[str, Any]:
        """Makes a job, and gives it once it has succeeded. Ctrl-C cancels it."""
        job = self.request("POST", path, prefer="respond-async", **content).json()
        try:
            job = self._follow(job, watch)
        except KeyboardInterrupt:
            self.request("POST", f"jobs/{job['id']}/cancel")
            raise
        if job["status"] != "succeeded":
            raise Failure(job["error"] or f"job {job['id']} was canceled")
        return job

    def _follow(self, job: dict[str, Any], watch: Callable[[float, str], None]) -> dict[str, Any]:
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


def _refusal(response: httpx.Response) -> Failure:
    detail = f"{response.url} answered {response.status_code} {response.reason_phrase}"
    if "problem+json" in response.headers.get("Content-Type", ""):
        detail = response.json().get("detail", detail)
    if response.status_code == 401:
        return Failure(f"{detail} (give a key with --key or SHAPEGRAM_API_KEY)")
    return Unreachable(detail) if response.status_code in (429, 502, 503, 504) else Failure(detail)
