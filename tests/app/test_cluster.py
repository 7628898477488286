"""What only several workers can show."""

import json
import re

import pytest

from benchmarks.harness.calls import ASYNC, example_curves, result_of, start_long_job, train
from benchmarks.harness.servers import eventually


def test_one_job_spreads_over_the_workers(cluster):
    job = start_long_job(cluster.http)

    def working():
        lines = (path.read_text().splitlines() for path in cluster.folder.glob("worker*.log"))
        return [any(json.loads(line).get("job", "").startswith(job["id"] + "_") for line in log[:-1]) for log in lines]

    eventually(lambda: working() == [True, True])
    cluster.http.post(job["urls"]["cancel"]).raise_for_status()


def test_a_cluster_gives_the_results_of_one_worker(server, cluster):
    curves = example_curves(server.http)
    exports, results = [], []
    for http in (server.http, cluster.http):
        grammar = f"/v1/grammars/{train(http, curves)}"
        exports.append(http.get(f"{grammar}/export").text)
        results.append(result_of(http, http.post(f"{grammar}/classify", json={"curves": curves * 40}, headers=ASYNC)))
    one, other = (json.loads(re.sub(r"(curve|dataset)_[0-9a-f]{10,}", "", export)) for export in exports)
    assert one == other
    assert [result["name"] for result in results[1]["results"]] == [curve["name"] for curve in curves] * 40
    for one, other in zip(results[0]["results"], results[1]["results"], strict=True):
        assert one["probabilities"] == pytest.approx(other["probabilities"])
