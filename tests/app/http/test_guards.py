"""These requests never leave the process; the foreign names are only header values."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy.exc import OperationalError

from benchmarks.harness.calls import SQUARE, detail
from benchmarks.harness.servers import eventually
from shapegram import ShapeModel

FOREIGN = [
    {"Host": "shop.example"},
    {"Host": "127.0.0.1.shop.example:8000"},
    {"Origin": "https://shop.example"},
    {"Origin": "http://127.0.0.1:9999"},
    {"Origin": "null"},
    {"Sec-Fetch-Site": "cross-site"},
]


def test_with_no_key_only_this_machine_is_answered(local):
    for headers in FOREIGN:
        assert "foreign" in detail(local.http.post("/v1/datasets", json={"curves": [SQUARE]}, headers=headers), 403)
    for host in ("localhost", "localhost:8000", "[::1]:8000", "127.0.0.1"):
        assert local.http.get("/v1/datasets", headers={"Host": host, "Origin": f"http://{host}"}).json()["total"] == 0


def test_with_a_key_any_host_is_answered(local):
    http = local.new_key("first")
    assert all(http.get("/v1/datasets", headers=headers).is_success for headers in FOREIGN)


def test_a_body_over_the_limit_is_refused_with_or_without_its_length(start):
    http = start(max_body=1000).http
    body = json.dumps({"curves": [SQUARE] * 100}).encode()
    for content in (body, iter([body])):
        assert "1,000 bytes" in detail(http.post("/v1/datasets", content=content), 413)
    assert http.get("/v1/datasets").json()["total"] == 0


def test_overload_is_503_while_other_routes_still_answer(start, monkeypatch):
    monkeypatch.setenv("SHAPEGRAM_THREADS", "2")
    release = threading.Event()
    monkeypatch.setattr(ShapeModel, "classify", lambda model, curves, progress: [release.wait()])
    with start(max_waiting=1).http as http, ThreadPoolExecutor(5) as pool:
        calls = [pool.submit(http.post, "/v1/grammars/hand/classify", json={"curves": [SQUARE]}) for _ in range(5)]
        try:
            eventually(lambda: sum(call.done() for call in calls) == 2)
            assert http.get("/healthz").is_success
            assert http.post("/v1/datasets", json={"curves": [SQUARE]}).is_success
        finally:
            release.set()
        answers = sorted((call.result() for call in calls), key=lambda answer: answer.status_code)
    assert [answer.status_code for answer in answers] == [200, 200, 200, 503, 503]
    assert answers[-1].headers["retry-after"] == "1"


@pytest.mark.parametrize(
    ("error", "status"), [(OperationalError("", None, OSError("secret")), 503), (KeyError("secret"), 500)]
)
def test_a_fault_is_a_problem_that_reveals_nothing(local, monkeypatch, error, status):
    def broken():
        raise error

    monkeypatch.setattr(local.engine, "connect", broken)
    assert "secret" not in detail(local.http.get("/v1/datasets"), status)
    assert local.http.get("/healthz").is_success
