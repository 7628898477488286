import json

from benchmarks import load


def test_a_short_mixed_load_has_no_error_and_cleans_up(server, tmp_path):
    before = server.http.get("/v1/datasets").json()["total"]
    arguments = ["--url", server.url, "--seconds", "5", "--per-label", "2", "--report", str(tmp_path)]
    assert not load.main(arguments)
    assert json.loads((tmp_path / "report.json").read_text())["requests"]["classify"]["count"] > 0
    assert server.http.get("/v1/datasets").json()["total"] <= before + 1  # A training may still hold its dataset.


def test_errors_refusals_and_thresholds_fail_a_run():
    figures = {"classify": {"errors": 2, "p95": 120, "rate": 80}, "refused": {"errors": 0, "count": 3}}
    options = load.read_options(["--max-p95", "classify=100", "--min-rate", "classify=75", "--min-rate", "detect=1"])
    assert [miss.split()[0] for miss in load.misses(figures, options)] == ["classify:", "3", "classify:", "detect:"]
