import json

from benchmarks.harness.calls import ASYNC, SQUARE, detail, finished, result_of, start_long_job, upload
from benchmarks.harness.servers import eventually


def test_events_follow_training_to_its_end(http, leaves):
    job = http.post("/v1/grammars/train", json={"dataset_id": upload(http, leaves)}).json()
    with http.stream("GET", job["urls"]["events"]) as stream:
        events = [json.loads(line.removeprefix("data: ")) for line in stream.iter_lines() if line.startswith("data")]
    fractions = [event["progress"]["fraction"] for event in events]
    assert fractions == sorted(fractions)
    assert (events[-1]["status"], fractions[-1]) == ("succeeded", 1)
    assert {series["label"] for series in events[-1]["progress"]["history"]} == {curve["label"] for curve in leaves}


def test_wait_holds_the_answer_that_makes_a_job(http):
    headers = {"Prefer": "respond-async, wait=200"}
    assert http.post("/v1/grammars/hand/parse", json={"curves": [SQUARE]}, headers=headers).json()["result"]["results"]


def test_a_long_job_delays_no_short_one_and_stops_when_canceled(http):
    long = start_long_job(http)
    eventually(lambda: http.get(long["urls"]["self"]).json()["progress"]["fraction"] > 0)
    assert result_of(http, http.post("/v1/grammars/hand/parse", json={"curves": [SQUARE]}, headers=ASYNC))
    assert finished(http, long, seconds=0.1)["status"] == "running"
    assert "cancel it first" in detail(http.delete(long["urls"]["self"]), 409)

    assert http.post(long["urls"]["cancel"]).json()["status"] == "canceled"
    assert "canceled" in detail(http.get(long["urls"]["result"]), 409)
    assert result_of(http, http.post("/v1/grammars/train", json={"dataset_id": upload(http, [SQUARE])}))
    assert http.get(long["urls"]["self"]).json()["status"] == "canceled"
    assert http.delete(long["urls"]["self"]).status_code == 204


def test_a_job_that_fails_says_why(http):
    job = finished(http, http.post("/v1/grammars/hand/parse?label=foot", json={"curves": [SQUARE]}, headers=ASYNC))
    assert (job["status"], job["result"]) == ("failed", None)
    assert "no label 'foot'" in job["error"]
    assert http.post(job["urls"]["cancel"]).json() == job


def test_the_list_leaves_out_large_results_and_inline_inputs(http):
    datasets = http.get("/v1/datasets").json()["total"]
    job = finished(http, http.post("/v1/grammars/hand/parse", json={"curves": [SQUARE] * 3}, headers=ASYNC))
    assert http.get("/v1/jobs?limit=1").json()["items"] == [job | {"result": None}]
    assert http.get("/v1/datasets").json()["total"] == datasets


def test_an_unknown_job_is_404(http):
    for path in ("", "/events", "/result"):
        assert "no job" in detail(http.get(f"/v1/jobs/job_0{path}"), 404)
