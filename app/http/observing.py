"""Request ids, a log line for each request, and Prometheus metrics."""

import logging
import re
import secrets
import time
from collections.abc import Iterator
from http import HTTPMethod

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import Engine
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shapegram.app.http.problems import problem_for
from shapegram.app.logs import fields, request_id
from shapegram.app.queues import Queue
from shapegram.app.store import queue
from shapegram.app.store.database import DATABASE_AWAY

BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)
UNLOGGED = ("/healthz", "/readyz", "/metrics")
QUEUE_GAUGES = {
    "queued": ("shapegram_queue_depth", "Jobs, and pieces of jobs, that wait for a worker."),
    "running": ("shapegram_jobs_running", "Jobs, and pieces of jobs, that a worker holds."),
    "age": ("shapegram_oldest_job_age_seconds", "The age of the oldest one that waits."),
}

log = logging.getLogger(__name__)


class Metrics(Collector):
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self.registry = CollectorRegistry()
        labels = "method", "route", "status"
        self.latency = Histogram(
            "shapegram_request_seconds", "The time to answer.", labels, buckets=BUCKETS, registry=self.registry
        )
        ProcessCollector(registry=self.registry)
        self.registry.register(self)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            with self._engine.connect() as db:
                backlog = queue.backlog(db)
        except DATABASE_AWAY:  # The other metrics matter most just then.
            return
        for column, (name, meaning) in QUEUE_GAUGES.items():
            gauge = GaugeMetricFamily(name, meaning, labels=["queue"])
            for each in Queue:
                gauge.add_metric([each], getattr(backlog.get(each), column, 0))
            yield gauge


class Observe:
    """The outermost layer, which also answers for any error that no route did."""

    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app = app
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        id = given if re.fullmatch(r"[\w.-]{1,64}", given, re.ASCII) else secrets.token_hex(8)
        request_id.set(id)
        status, started = 0, time.perf_counter()

        async def marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-ID": id, "X-Content-Type-Options": "nosniff"})
            await send(message)

        try:
            await self._app(scope, receive, marked)
        except Exception as error:
            if status:
                raise
            await problem_for(error)(scope, receive, marked)
        finally:
            self._record(scope, status, time.perf_counter() - started)
        return None

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        # Labels come from fixed sets, so that no caller can make new series.
        route = getattr(scope.get("route"), "path", "other")
        method = scope["method"] if scope["method"] in HTTPMethod.__members__ else "other"
        self._metrics.latency.labels(method, route, status).observe(seconds)
        if route not in UNLOGGED:
            about = fields(method=method, path=scope["path"], status=status, ms=round(1000 * seconds, 1))
            log.info("request", extra=about)
