import pytest
from sqlalchemy import select

from benchmarks.harness.calls import ASYNC, SQUARE, example_curves, upload
from shapegram import ShapeModel
from shapegram.app.store import schema
from shapegram.app.tasks import batches, train
from shapegram.errors import InputError
from shapegram.worker import runner as runners
from shapegram.worker.runner import Runner


def test_training_resumes_without_repeating_the_labels_that_were_done(local, monkeypatch):
    monkeypatch.setenv("SHAPEGRAM_THREADS", "1")
    http, first, trained, real = local.http, Runner(local.backend, "long"), [], train.train_label

    def train_and_stop_after_two(curves, *rest):
        part = real(curves, *rest)
        trained.append(curves[0].label)
        if len(trained) == 2:
            first.stopping.set()
        return part

    monkeypatch.setattr(train, "train_label", train_and_stop_after_two)
    body = {"dataset_id": upload(http, example_curves(http, per_label=1)), "rounds": 1}
    url = http.post("/v1/grammars/train", json=body).headers["location"]
    first.drain()
    assert http.get(url).json()["status"] == "queued"
    local.run_jobs()
    assert http.get(f"/v1/grammars/{http.get(url).json()['result']['grammar_id']}").json()["labels"] == trained


def test_keys_take_turns(local, monkeypatch):
    order = []
    monkeypatch.setattr(ShapeModel, "parse", lambda model, curves, **_: [order.append(curves[0].name)])
    for key, count in (("a", 3), ("b", 2), ("c", 1)):
        http = local.new_key(key)
        for at in range(count):
            http.post("/v1/grammars/hand/parse", json={"curves": [SQUARE | {"name": f"{key}{at}"}]}, headers=ASYNC)
    local.run_jobs()
    assert order == ["a0", "b0", "c0", "a1", "b1", "a2"]


def ended_in_pieces(local, monkeypatch):
    monkeypatch.setattr(batches, "PIECE_SECONDS", 1e-6)
    curves = [SQUARE | {"name": str(at)} for at in range(6)]
    url = local.http.post("/v1/grammars/hand/parse", json={"curves": curves}, headers=ASYNC).headers["location"]
    local.run_jobs()
    with local.engine.connect() as db:
        assert len(db.execute(select(schema.jobs)).all()) == 1
    return local.http.get(url).json()


def test_pieces_are_joined_in_order(local, monkeypatch):
    assert [parse["name"] for parse in ended_in_pieces(local, monkeypatch)["result"]["results"]] == list("012345")


@pytest.mark.parametrize(("error", "words"), [(InputError("3 is odd"), "3 is odd"), (KeyError("secret"), "its log")])
def test_a_piece_that_fails_fails_its_job(local, monkeypatch, error, words):
    def parse(model, curves, **_):
        if any(curve.name == "3" for curve in curves):
            raise error
        return [{}]

    monkeypatch.setattr(ShapeModel, "parse", parse)
    job = ended_in_pieces(local, monkeypatch)
    assert job["status"] == "failed"
    assert words in job["error"]
    assert "secret" not in job["error"]


def test_a_result_too_large_to_keep_fails_with_the_limit(local, monkeypatch):
    monkeypatch.setattr(runners, "MAX_RESULT", 1000)
    assert "send less" in ended_in_pieces(local, monkeypatch)["error"]
