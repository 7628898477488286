"""Schemathesis looks for a 500, or an answer that is off its schema."""

import subprocess
import sys
from pathlib import Path

from benchmarks.harness.calls import ASYNC, SQUARE, example_curves, finished, upload
from benchmarks.harness.deployments import embedded

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def real_ids(http):
    """Settings that name things that exist, so that requests get past the 404."""
    job = finished(http, http.post("/v1/grammars/hand/parse", json={"curves": [SQUARE]}, headers=ASYNC))["id"]
    ids = {"datasets": upload(http, example_curves(http, per_label=1)), "grammars": "hand", "jobs": job}
    curve = http.get(f"/v1/datasets/{ids['datasets']}/curves").json()["curves"][0]["id"]
    of_curve = (
        '[[operations]]\ninclude-path-regex = "/curves/"\nexclude-method = "DELETE"\n'
        f'parameters = {{ "path.id" = "{ids["datasets"]}", "path.curve_id" = "{curve}" }}\n'
    )
    return of_curve + "".join(
        f'[[operations]]\ninclude-path-regex = "^/v1/{kind}/"\nexclude-method = "DELETE"\n'
        f'parameters = {{ "path.id" = "{id}" }}\n'
        for kind, id in ids.items()
    )


def test_generated_requests_get_documented_answers(tmp_path):
    with embedded(tmp_path, job_seconds=5, at_once_seconds=1) as service:
        (tmp_path / "schemathesis.toml").write_text(real_ids(service.http))
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{service.url}/openapi.json"]
        options = ["--checks", CHECKS, "--phases", "examples,fuzzing", "--max-examples", "12", "--seed", "1"]
        quiet = ["--suppress-health-check", "all", "--request-timeout", "120", "--max-redirects", "0"]
        run = subprocess.run([*command, *options, *quiet], cwd=tmp_path, capture_output=True, text=True)
        assert run.returncode == 0, run.stdout + run.stderr
        assert '"level":"error"' not in service.logs()
