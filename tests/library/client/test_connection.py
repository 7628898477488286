import httpx
import orjson
import pytest

from shapegram.client.connection import ATTEMPTS, Connection
from shapegram.errors import ServiceError, ServiceUnavailableError

QUEUED = {"id": "j", "status": "queued", "error": None}


def connected(*answers):
    """A connection that gets these answers in turn, and the requests that it sends."""
    sent, waiting = [], iter(answers)
    connection = Connection("http://127.0.0.1", "secret")
    transport = httpx.MockTransport(lambda request: sent.append(request) or next(waiting))
    connection.http = httpx.Client(
        base_url=connection.http.base_url, headers=connection.http.headers, transport=transport
    )
    return connection, sent


def busy():
    return httpx.Response(429, headers={"Retry-After": "0"})


def events(**fields):
    job = QUEUED | {"status": "running", "progress": {"fraction": 0.5, "message": "half"}} | fields
    stream = b": hello\n\ndata: %b\n\n" % orjson.dumps(job)
    return httpx.Response(200, content=(stream[at : at + 7] for at in range(0, len(stream), 7)))


def test_a_busy_service_is_asked_again_under_the_same_keys():
    connection, sent = connected(busy(), httpx.Response(201))
    assert connection.request("POST", "datasets").status_code == 201
    assert sent[0].headers["Idempotency-Key"] == sent[1].headers["Idempotency-Key"]
    assert sent[1].headers["Authorization"] == "Bearer secret"
    with pytest.raises(ServiceUnavailableError, match="429"):
        connected(*(busy() for _ in range(ATTEMPTS)))[0].request("GET", "jobs")


def test_a_failed_job_gives_its_reason():
    failed = QUEUED | {"status": "failed", "error": "too few curves"}
    connection, _ = connected(httpx.Response(202, json=QUEUED), events(), httpx.Response(200, json=failed))
    seen = []
    with pytest.raises(ServiceError, match="too few curves"):
        connection.run("grammars/train", lambda *progress: seen.append(progress))
    assert seen == [(0.5, "half")]


def test_the_last_event_is_the_result_whatever_its_text_holds():
    result = {"name": "a\u2028b\x85c"}
    connection, sent = connected(httpx.Response(202, json=QUEUED), events(status="succeeded", result=result))
    assert connection.run("grammars/train", lambda *_: None)["result"] == result
    assert len(sent) == 2


def test_an_interrupt_cancels_the_job():
    def interrupt(*_):
        raise KeyboardInterrupt

    connection, sent = connected(httpx.Response(202, json=QUEUED), events(), httpx.Response(200))
    with pytest.raises(KeyboardInterrupt):
        connection.run("grammars/train", interrupt)
    assert sent[-1].url.path == "/v1/jobs/j/cancel"
