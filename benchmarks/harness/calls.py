"""The requests that many tests of the service begin with. `http` is any httpx client for it."""

import io
import zipfile

SQUARE = {"name": "square", "points": [[0, 0], [4, 0], [4, 4], [0, 4]]}
ASYNC = {"Prefer": "respond-async"}


def example_curves(http, per_label=3, seed=0):
    return http.get("/v1/examples/curves", params={"per_label": per_label, "seed": seed}).json()["curves"]


def upload(http, curves, **more):
    return http.post("/v1/datasets", json={"curves": curves, **more}).raise_for_status().json()["id"]


def finished(http, job, seconds=300):
    """The job that an answer or a job's JSON names, once it has ended."""
    job = job if isinstance(job, dict) else job.raise_for_status().json()
    return http.get(job["urls"]["self"], headers={"Prefer": f"wait={seconds}"}).raise_for_status().json()


def result_of(http, job):
    job = finished(http, job)
    assert job["status"] == "succeeded", job
    return job["result"]


def train(http, curves, **options):
    job = http.post("/v1/grammars/train", json={"dataset_id": upload(http, curves), **options})
    return result_of(http, job)["grammar_id"]


def start_long_job(http, curves=2000):
    """A parse in many pieces, which no test waits out."""
    return http.post(
        "/v1/grammars/hand/parse?resolution=4000", json={"curves": [SQUARE] * curves}, headers=ASYNC
    ).json()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return {"file": ("upload.zip", buffer.getvalue())}


def detail(answer, status):
    """The explanation in an answer that must be a problem with this status."""
    assert answer.status_code == status, answer.text
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.json()["status"] == status
    return answer.json()["detail"]
