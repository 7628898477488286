"""Record what a user of this version has stored, for later versions to open: `python -m tests.released.record`.

Run it once, on the commit that is released. Everything in the archive comes from generated examples.
"""

import json
import sqlite3
import tarfile
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness.calls import ASYNC, example_curves, finished, result_of, upload, zipped
from benchmarks.harness.deployments import Deployment
from tests.library.detection.keypoints.scenes import backgrounds, encoded, photographs, scene

KEY = "key-of-a-released-version"
OPEN_POINTS = 100


def upload_photographs(http, images):
    files = zipped({f"{image.label or ''}/{image.name}".lstrip("/"): image.content for image in images})
    return http.post("/v1/datasets", files=files, data={"kind": "images"}).raise_for_status().json()["id"]


def opened(curves):
    return [curve | {"closed": False, "points": curve["points"][:OPEN_POINTS], "landmarks": {}} for curve in curves]


def make_grammars(http):
    def train(dataset, **options):
        return result_of(http, http.post("/v1/grammars/train", json={"dataset_id": dataset, **options}))["grammar_id"]

    leaves = [curve | {"scale": 0.25} for curve in example_curves(http, 4) if curve["label"] in ("maple", "oak")]
    leaves[0]["name"] = "érable 楓"
    closed = upload(http, [*leaves, {"name": "two points", "points": [[0, 0], [1, 1]]}], name="leaves")
    empty = upload_photographs(http, backgrounds())
    hand = http.get("/v1/grammars/hand/export").json()
    return {
        "shape": train(closed, background_dataset_id=empty),
        "open": train(upload(http, opened(leaves), name="margins"), structure="search", search_seconds=2),
        "hand-built": http.post("/v1/grammars?name=my+hand", json=hand).raise_for_status().json()["id"],
        "keypoint": train(upload_photographs(http, photographs(1, 12, "emblem")), background_dataset_id=empty),
    }


def record(http, folder):
    """Writes the exports and the pictures, and gives the requests with what they answered."""
    grammars = make_grammars(http)
    for kind, id in grammars.items():
        (folder / f"{kind}.json").write_bytes(http.get(f"/v1/grammars/{id}/export").content)
    (folder / "leaves.jpg").write_bytes(http.get("/v1/examples/photograph?seed=1").content)
    (folder / "emblem.png").write_bytes(encoded(scene(2000, (1, (70, 70), 1, 0))))
    leaves = [curve for curve in example_curves(http, 2, seed=9) if curve["label"] in ("maple", "oak")]
    hands = http.get("/v1/grammars/hand/samples?count=2").json()["curves"]
    curves = {"shape": leaves, "open": opened(leaves), "hand-built": hands}
    pictures = {"shape": "leaves.jpg", "keypoint": "emblem.png"}

    def ask(kind, verb, **body):
        return result_of(http, http.post(f"/v1/grammars/{grammars[kind]}/{verb}", headers=ASYNC, **body))

    answers = {
        kind: {verb: ask(kind, verb, json={"curves": own})["results"] for verb in ("classify", "parse")}
        for kind, own in curves.items()
    }
    found = {kind: ask(kind, "detect", files={"file": (folder / name).read_bytes()}) for kind, name in pictures.items()}
    datasets = http.get("/v1/datasets").json()["items"]
    return {
        "key": KEY,
        "grammar_ids": grammars,
        "curves": curves,
        "pictures": pictures,
        "answers": answers,
        "detections": {kind: answer["predictions"] for kind, answer in found.items()},
        "datasets": datasets,
        "dataset_curves": {
            each["id"]: http.get(f"/v1/datasets/{each['id']}/curves").json()["curves"]
            for each in datasets
            if each["kind"] == "curves"
        },
        "grammars": [http.get(f"/v1/grammars/{id}").json() for id in grammars.values()],
        "reports": {id: http.get(f"/v1/grammars/{id}/report").json() for id in grammars.values()},
        "jobs": [finished(http, job) for job in http.get("/v1/jobs").json()["items"]],
    }


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "archive")
        folder.mkdir()
        commands = {"api": ["api"], "worker": ["worker"]}
        with Deployment(scratch, commands, bootstrap_key=KEY, data_dir=Path(scratch, "data")) as service:
            recorded = record(service.http, folder)
            # One job is still waiting when the service stops for the upgrade.
            service.kill("worker")
            route = f"/v1/grammars/{recorded['grammar_ids']['shape']}/classify"
            waiting = service.http.post(route, json={"curves": recorded["curves"]["shape"]}, headers=ASYNC)
            recorded["queued_job"] = waiting.json()["id"]
        with closing(sqlite3.connect(Path(scratch, "data", "shapegram.db"))) as database:
            # A job names the machine that ran it.
            database.execute("UPDATE jobs SET worker = NULL")
            database.commit()
            database.execute("VACUUM INTO ?", [str(folder / "shapegram.db")])
        (folder / "recorded.json").write_text(json.dumps(recorded))
        with tarfile.open(Path(__file__).with_name(f"{version('shapegram')}.tar.xz"), "w:xz") as archive:
            for path in sorted(folder.iterdir()):
                archive.add(path, path.name)


if __name__ == "__main__":
    main()
