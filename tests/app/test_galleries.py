"""Neighbours through the service: edits, keys, jobs, and what is kept."""

import csv
import json

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

import shapegram
from benchmarks.harness.calls import ASYNC, upload
from shapegram.app import galleries
from shapegram.app.cli import cli
from shapegram.app.store.schema import shape_vectors
from shapegram.retrieval.embedding import Embedding


def as_json(curves):
    return [{"name": curve.name, "label": curve.label, "points": curve.points.tolist()} for curve in curves]


CURVES = shapegram.example_curves(4)
LEAVES, FRESH = as_json(CURVES), as_json(shapegram.example_curves(2, seed=9))


@pytest.fixture
def indexed(monkeypatch):
    """The names of the curves that are indexed, as they are."""
    names, vectors = [], Embedding.vectors

    def noting(self, curves, progress):
        names.extend(curve.name for curve in curves)
        return vectors(self, curves, progress)

    monkeypatch.setattr(Embedding, "vectors", noting)
    return names


def search(http, id, curve, **request):
    return http.post(f"/v1/datasets/{id}/neighbours", json={"curves": [curve]}, **request)


def nearest(http, id, curve):
    return search(http, id, curve, params={"count": 100}).raise_for_status().json()["results"][0]["neighbours"]


def stored_vectors(service):
    with service.engine.connect() as db:
        return db.scalar(select(func.count()).select_from(shape_vectors))


def test_answers_follow_edits_and_only_new_shapes_are_indexed(start, indexed):
    editor, other = start(), start()
    id = upload(editor.http, LEAVES)
    curves = f"/v1/datasets/{id}/curves"
    first, second, third = (nearest(other.http, id, leaf)[0] for leaf in LEAVES[:3])
    assert [(each["name"], each["distance"]) for each in (first, second, third)] == [(c["name"], 0) for c in LEAVES[:3]]
    indexed.clear()

    editor.http.delete(f"{curves}/{first['id']}")
    editor.http.patch(f"{curves}/{second['id']}", json={"points": FRESH[-1]["points"]})
    editor.http.patch(f"{curves}/{third['id']}", json={"label": "lime", "name": "renamed"})
    editor.http.post(curves, json={"curves": [FRESH[0] | {"name": "new"}]})
    for http in other.http, editor.http:
        assert first["id"] not in [each["id"] for each in nearest(http, id, LEAVES[0])]
        assert nearest(http, id, LEAVES[1])[0]["direct_distance"] > 0.1
        assert nearest(http, id, FRESH[-1])[0] == second
        assert nearest(http, id, LEAVES[2])[0] == third | {"label": "lime", "name": "renamed"}
        assert nearest(http, id, FRESH[0])[0]["name"] == "new"
    assert indexed == [second["name"], "new"]
    assert stored_vectors(editor) == len(LEAVES)

    editor.http.delete(f"/v1/datasets/{id}")
    assert (search(other.http, id, LEAVES[0]).status_code, stored_vectors(editor)) == (404, 0)


def test_a_dataset_that_outgrows_its_embedding_answers_as_a_new_one(local):
    id = upload(local.http, LEAVES[:4])
    nearest(local.http, id, FRESH[0])
    local.http.post(f"/v1/datasets/{id}/curves", json={"curves": LEAVES[4:]})
    expected = shapegram.ShapeIndex(CURVES).neighbours(FRESH[0], count=100)[0]["neighbours"]
    assert [each | {"id": None} for each in nearest(local.http, id, FRESH[0])] == expected


def test_an_edit_during_indexing_leaves_nothing_stale(local, monkeypatch):
    id, learn = upload(local.http, LEAVES), galleries.learn_embedding
    gone, changed = (curve["id"] for curve in local.http.get(f"/v1/datasets/{id}/curves").json()["curves"][:2])

    def edit_and_learn(*arguments):
        local.http.delete(f"/v1/datasets/{id}/curves/{gone}")
        local.http.patch(f"/v1/datasets/{id}/curves/{changed}", json={"points": FRESH[-1]["points"]})
        return learn(*arguments)

    monkeypatch.setattr(galleries, "learn_embedding", edit_and_learn)
    for _ in range(2):
        found = nearest(local.http, id, FRESH[-1])
        assert (found[0]["id"], found[0]["distance"], len(found)) == (changed, 0, len(LEAVES) - 1)


def test_an_index_is_its_keys_own_and_counts_against_its_storage(start):
    service = start(key_storage="3MB")
    ann, bob = service.new_key("ann"), service.new_key("bob")
    id, second, bobs = upload(ann, LEAVES), upload(ann, LEAVES), upload(bob, FRESH)
    assert len(nearest(ann, id, LEAVES[0])) == len(LEAVES)
    assert search(bob, id, LEAVES[0]).status_code == search(bob, id, LEAVES[0], headers=ASYNC).status_code == 404
    assert bob.post(f"/v1/datasets/{bobs}/neighbours", json={"dataset_id": id}).status_code == 404
    assert search(ann, second, LEAVES[0]).status_code == 413


def test_what_leaves_the_cache_is_read_back_and_not_indexed_again(start, indexed):
    service = start(index_cache=1)
    first, second = upload(service.http, LEAVES), upload(service.http, FRESH)
    answers = [nearest(service.http, id, LEAVES[0]) for id in (first, second, first)]
    assert answers[0] == answers[2]
    assert (len(indexed), list(service.backend.galleries._kept)) == (len(LEAVES) + len(FRESH), [first])


def test_a_job_indexes_what_is_too_slow_for_an_answer_at_once(start):
    service = start(at_once_seconds=0.5)
    id = upload(service.http, LEAVES * 15)
    assert "respond-async" in search(service.http, id, FRESH[0]).json()["detail"]
    body = {"dataset_id": id, "where": {"label": "oak"}}
    job = service.http.post(f"/v1/datasets/{id}/neighbours?count=1", json=body).json()
    service.run_jobs()
    rows = list(csv.DictReader(service.http.get(job["urls"]["result"], params={"format": "csv"}).text.splitlines()))
    assert len(rows) == 60
    assert all(row["id"] == row["neighbour_id"] and float(row["distance"]) == 0 for row in rows)
    assert search(service.http, id, FRESH[0]).status_code == 200


def test_refusals_say_why(local, monkeypatch):
    http, photograph = local.http, ("garden.jpg", shapegram.example_photograph(0))
    pictures = http.post("/v1/datasets", files={"file": photograph}, data={"kind": "images"}).json()["id"]
    assert "holds photographs" in search(http, pictures, LEAVES[0]).json()["detail"]
    id = upload(http, LEAVES[:2])
    assert "takes curves" in http.post(f"/v1/datasets/{id}/neighbours", json={"dataset_id": pictures}).json()["detail"]
    assert search(http, id, LEAVES[0], params={"count": 0}).status_code == 422
    monkeypatch.setattr("shapegram.app.tasks.neighbour_search.MAX_PAIRS", 1)
    assert "lower `count`" in search(http, id, LEAVES[0]).json()["detail"]
    for curve in http.get(f"/v1/datasets/{id}/curves").json()["curves"]:
        http.delete(f"/v1/datasets/{id}/curves/{curve['id']}")
    assert "it is empty" in search(http, id, LEAVES[0]).json()["detail"]


def test_the_client_and_the_command_give_the_same_neighbours(server, tmp_path):
    def run(*words):
        result = CliRunner().invoke(cli, ["neighbours", *map(str, words)], env={"SHAPEGRAM_URL": server.url})
        assert result.exit_code == 0, result.output
        return result.stdout

    CURVES[:2].save(tmp_path / "some.json")
    with shapegram.Client(server.url) as client:
        dataset = client.upload(CURVES)
        expected = [answer["neighbours"] for answer in dataset.neighbours(CURVES[:2], count=3)]
    printed = json.loads(run(dataset["id"], tmp_path / "some.json", "-n", 3, "--json"))
    assert [result["neighbours"] for result in printed["results"]] == expected
    assert expected[0][1]["id"] in run(dataset["id"], tmp_path / "some.json")
    run(dataset["id"], "-n", 3, "-o", tmp_path / "all.csv")
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text().splitlines()))
    assert (len(rows), float(rows[1]["distance"])) == (3 * len(CURVES), expected[0][1]["distance"])
