import json

from prometheus_client.parser import text_string_to_metric_families

from benchmarks.harness.calls import ASYNC, SQUARE, detail, result_of, upload
from benchmarks.harness.servers import eventually


def metric(http, name, **labels):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return next(s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels))


def test_metrics_show_latency_by_route_and_the_queues(local):
    http, dataset = local.http, upload(local.http, [SQUARE])
    http.get(f"/v1/datasets/{dataset}")
    http.post("/v1/grammars/train", json={"dataset_id": dataset})
    assert metric(http, "shapegram_request_seconds_count", method="GET", route="/v1/datasets/{id}", status="200") == 1
    assert [metric(http, "shapegram_queue_depth", queue=queue) for queue in ("short", "long")] == [0, 1]
    assert metric(http, "shapegram_oldest_job_age_seconds", queue="long") > 0


def test_readiness_waits_for_the_kernels(local):
    assert "compiled" in detail(local.http.get("/readyz"), 503)
    local.service.warm = True
    assert local.http.get("/readyz").is_success


def test_a_request_id_reaches_the_workers_log(server):
    job = server.http.post(
        "/v1/grammars/hand/parse", json={"curves": [SQUARE]}, headers=ASYNC | {"X-Request-ID": "r-7"}
    )
    assert job.headers["x-request-id"] == "r-7"
    result_of(server.http, job)

    def messages():
        return {json.loads(line)["message"] for line in server.logs().splitlines() if '"r-7"' in line}

    eventually(lambda: messages() == {"request", "job succeeded"})
