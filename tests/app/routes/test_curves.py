"""Correcting a dataset. Jobs here run only when a test says, on SQLite and on PostgreSQL."""

import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from sqlalchemy import event, func, select

from benchmarks.harness.calls import ASYNC, SQUARE, detail, example_curves, result_of, upload, zipped
from shapegram.app.store import queue, schema

SITES = [
    SQUARE | {"name": "a", "label": "elm", "site": "north", "age": 3},
    SQUARE | {"name": "b", "label": "oak", "site": "south", "age": 5, "group": "tree-1"},
    SQUARE | {"name": "c", "label": "oak", "site": "north"},
]


def made(http, curves=SITES):
    """A new dataset's URL, and its curves' URLs."""
    url = f"/v1/datasets/{upload(http, curves)}"
    return url, [f"{url}/curves/{id}" for id in listed(http, url, "id")]


def listed(http, url, field="name", **query):
    return [curve[field] for curve in http.get(f"{url}/curves", params=query).raise_for_status().json()["curves"]]


def reference(url, **more):
    return {"dataset_id": url.rpartition("/")[2], **more}


def rows_in(service, table):
    with service.engine.connect() as db:
        return db.scalar(select(func.count()).select_from(table))


def mask(corners, padding=0):
    """A PNG of triangles, made larger by bytes after its end."""
    pixels = np.zeros((90, 160), np.uint8)
    for x in corners:
        pixels[20:60, x : x + 40] = np.tri(40) * 255
    Image.fromarray(pixels).save(stream := io.BytesIO(), "PNG")
    return stream.getvalue() + bytes(padding)


def annotated(picture, count):
    return zipped({"scan.png": picture, "curves.json": json.dumps([SQUARE | {"picture": "scan.png"}] * count)})


def test_unknown_keys_become_data_and_labels_lose_their_spaces(local):
    given = SQUARE | {
        "label": " elm\t",
        "group": 3,
        "id": 17,
        "axes": "y_up",
        "data": {"age": 3},
        "site": "n",
        "wet": True,
    }
    url, (curve,) = made(local.http, [given])
    kept = local.http.get(curve).json()
    assert (kept["label"], kept["group"], kept["axes"]) == ("elm", "3", "y_up")
    assert kept["data"] == {"source_id": "17", "site": "n", "wet": "true", "age": 3}
    again = local.http.post("/v1/datasets", content=local.http.get(f"{url}/curves").content).headers["location"]
    assert listed(local.http, again, "data") == [kept["data"]]
    assert listed(local.http, again, "id") != [kept["id"]]


def test_ids_stay_with_their_curves_and_are_never_used_again(local):
    http = local.http
    url, curves = made(http)
    ids = listed(http, url, "id")
    assert [http.delete(curves[at]).status_code for at in (0, 2, 2)] == [204, 204, 404]
    added = http.post(f"{url}/curves", json={"curves": [SQUARE | {"label": "ash"}, {"points": []}]})
    assert added.status_code == 201
    assert (added.json()["count"], added.json()["labels"]) == (2, {"oak": 1, "ash": 1})
    assert [entry["name"] for entry in added.json()["skipped"]] == ["curves[1]"]
    assert listed(http, url, "id") == [ids[1], *added.json()["added"]]
    assert not set(added.json()["added"]) & set(ids)
    _, others = made(http)
    assert "no curve" in detail(http.get(f"{url}/curves/{others[1].rpartition('/')[2]}"), 404)


def test_a_change_touches_only_the_fields_given(local):
    http = local.http
    url, curves = made(http)
    before = http.get(curves[1]).json()
    change = {"label": "elm ", "group": None, "data": {"age": None, "wet": 1}, "soil": "clay"}
    expected = before | {"label": "elm", "group": None, "data": {"site": "south", "soil": "clay", "wet": 1}}
    assert http.patch(curves[1], json=change).json() == http.get(curves[1]).json() == expected
    assert http.get(url).json()["labels"] == {"elm": 2, "oak": 1}
    moved = expected | {"points": [[0, 0], [9, 0], [0, 9]], "landmarks": {"tip": [9, 0]}}
    assert http.patch(curves[1], json=moved).json() == moved
    assert listed(http, url) == ["a", "b", "c"]


def test_a_bad_change_is_explained_and_changes_nothing(local):
    url, curves = made(local.http)
    before = local.http.get(url).json(), local.http.get(curves[0]).json()
    for change, words in [
        ({"label": "ash", "points": [[0, 0], [1, 1]]}, "3 distinct points"),
        ({"points": None}, "points"),
        ({"id": "other"}, "never changes"),
        ({"scale": -1}, "scale"),
        ({"axes": "up"}, "y_up"),
        ({"data": [1]}, "data"),
    ]:
        assert words in detail(local.http.patch(curves[0], json=change), 422)
    assert (local.http.get(url).json(), local.http.get(curves[0]).json()) == before


def test_changes_made_at_the_same_time_all_stay(http):
    url, curves = made(http, [SQUARE])
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda at: http.patch(curves[0], json={f"k{at}": at}).raise_for_status(), range(24)))
        list(pool.map(lambda _: http.post(f"{url}/curves", json={"curves": SITES}).raise_for_status(), range(6)))
    assert http.get(curves[0]).json()["data"] == {f"k{at}": at for at in range(24)}
    assert len(set(listed(http, url, "id"))) == http.get(url).json()["count"] == 19


def test_an_edit_runs_the_same_statements_on_the_same_rows_however_large_the_dataset(local):
    statements, seen = [], []
    event.listen(local.engine, "after_cursor_execute", lambda _, cursor, sql, *__: seen.append((sql, cursor.rowcount)))
    for count in 2, 500:
        url, curves = made(local.http, [SQUARE] * count)
        seen.clear()
        local.http.patch(curves[1], json={"label": "elm"}).raise_for_status()
        local.http.delete(curves[0]).raise_for_status()
        local.http.post(f"{url}/curves", json={"curves": [SQUARE]}).raise_for_status()
        statements.append(list(seen))
    assert statements[0] == statements[1]


def test_a_retried_addition_is_made_once(local):
    url, _ = made(local.http)
    key = {"Idempotency-Key": "once"}
    first, second = (local.http.post(f"{url}/curves", json={"curves": [SQUARE]}, headers=key) for _ in range(2))
    assert (first.json(), first.json()["count"]) == (second.json(), 4)
    assert "different request" in detail(local.http.post(f"{url}/curves", json={"curves": SITES}, headers=key), 422)


def test_additions_stop_at_the_limit_and_photographs_take_none(local, monkeypatch):
    url, _ = made(local.http)
    monkeypatch.setattr("shapegram.app.store.edits.MAX_ITEMS", 5)
    assert "limit is 5" in detail(local.http.post(f"{url}/curves", json={"curves": SITES}), 413)
    assert listed(local.http, url) == ["a", "b", "c"]
    photographs = local.http.post("/v1/datasets?kind=images", files={"file": ("a.png", mask([9]))}).headers["location"]
    assert "photographs" in detail(local.http.post(f"{photographs}/curves", json={"curves": SITES}), 422)


def test_a_table_alone_describes_the_curves_that_are_there(local):
    http = local.http
    url, _ = made(http)
    ids = listed(http, url, "id")
    answer = http.post(f"{url}/curves", files={"file": ("t.csv", "name,label,lat,lon\na,ash,50.5,4\nc,oak,51.5,7\n")})
    assert (answer.status_code, answer.json()["added"], answer.json()["changed"]) == (200, [], [ids[0], ids[2]])
    assert answer.json()["labels"] == {"ash": 1, "oak": 2}
    assert len(answer.json()["warnings"]) == 1
    assert listed(http, url, "data")[0] == {"site": "north", "age": 3, "lat": 50.5, "lon": 4}
    assert listed(http, url, "points") == [SQUARE["points"]] * 3
    by_id = http.post(f"{url}/curves", files={"file": ("t.csv", f"id,label\n{ids[1]},fir\n")})
    assert by_id.json()["changed"] == [ids[1]]
    assert "names none" in detail(http.post(f"{url}/curves", files={"file": ("t.csv", "name,label\nq,ash\n")}), 422)
    outline = http.post(f"{url}/curves", files={"file": ("d.csv", "x,y\n0,0\n4,0\n4,4\n0,4\n")})
    assert (outline.status_code, listed(http, url, "label")) == (201, ["ash", "fir", "oak", None])


def test_curves_are_listed_by_a_filter(local):
    http = local.http
    url, _ = made(http)
    assert listed(http, url, label="oak") == ["b", "c"]
    assert listed(http, url, label=["oak", "elm"], where='{"site": "north"}') == ["a", "c"]
    assert listed(http, url, where='{"age": {"min": 4}}') == ["b"]
    assert listed(http, url, label="fir") == []
    page = http.get(f"{url}/curves?label=oak&offset=1&limit=5")
    assert ([curve["name"] for curve in page.json()["curves"]], page.headers["x-total-count"]) == (["c"], "2")
    for where, words in ('{"stie": 1}', "age, site"), ("site=north", "JSON"), ('{"age": {"over": 1}}', "min"):
        assert words in detail(http.get(f"{url}/curves", params={"where": where}), 422)


def test_nothing_to_work_on_is_refused_before_it_is_a_job(local):
    url, (curve,) = made(local.http, SITES[:1])
    for route in "train", "hand/classify", "hand/parse":
        refusal = local.http.post(f"/v1/grammars/{route}", json=reference(url, where={"label": "fir"}))
        assert "none meets" in detail(refusal, 422)
    local.http.delete(curve)
    assert "empty" in detail(local.http.post("/v1/grammars/train", json=reference(url)), 422)
    assert local.http.get(f"{url}/curves?format=csv").text.count("\n") == 1
    assert local.http.get("/v1/jobs").json()["total"] == 0


def test_a_job_sees_the_dataset_as_it_was_accepted_and_so_does_its_drawing(local):
    http = local.http
    url, curves = made(http)
    before = http.get(f"{url}/curves").json()
    drawn = http.post("/v1/grammars/hand/parse?format=svg", json=before).text
    first = http.post("/v1/grammars/hand/parse", json=reference(url)).json()
    http.patch(curves[0], json={"label": "oak", "points": [[0, 0], [9, 0], [0, 9]]})
    second = http.post("/v1/grammars/hand/classify", json=reference(url, where={"label": "oak"})).json()
    http.patch(curves[0], json={"label": "fir"})
    http.delete(curves[1])
    http.post(f"{url}/curves", json={"curves": SITES})
    local.run_jobs()
    http.patch(curves[2], json={"points": [[0, 0], [9, 0], [0, 9]]})
    for job, labels in (first, ["elm", "oak", "oak"]), (second, ["oak"] * 3):
        results = result_of(http, job)["results"]
        assert [result["given_label"] for result in results] == labels
        assert [(one["id"], one["data"]) for one in results] == [(one["id"], one["data"]) for one in before["curves"]]
    assert http.get(first["urls"]["result"], params={"format": "svg"}).text == drawn
    assert http.get(first["urls"]["self"] + "/curves").json() == before
    assert "only a parse" in detail(http.get(second["urls"]["self"] + "/curves"), 409)
    assert rows_in(local, schema.earlier_items) == 3
    http.delete(first["urls"]["self"])
    assert rows_in(local, schema.earlier_items) == 0


@pytest.mark.parametrize("ending", ["cancel", "sweep"])
def test_the_room_that_a_job_held_comes_back(local, ending):
    http = local.http
    url, curves = made(http)
    size = http.get(url).json()["size"]
    job = http.post("/v1/grammars/hand/parse", json=reference(url)).json()
    http.patch(curves[0], json={"label": "ash"})
    assert http.get(url).json()["size"] > size
    if ending == "cancel":
        http.post(job["urls"]["cancel"])
    else:
        local.run_jobs()
        with local.engine.begin() as db:
            queue.clear_old(db, -1)
    assert http.get(url).json()["size"] == size


def test_a_grammar_records_what_it_was_trained_on_and_keeps_its_name(local):
    http = local.http
    url, curves = made(http, example_curves(http, per_label=2))
    where = {"label": ["oak", "maple"]}
    ids = listed(http, url, "id", where=json.dumps(where))
    assert http.patch(url, json={"name": "spring"}).json()["name"] == "spring"
    job = http.post("/v1/grammars/train", json=reference(url, where=where, rounds=1))
    for curve in curves:
        http.patch(curve, json={"label": "oak"})
    local.run_jobs()
    grammar = f"/v1/grammars/{result_of(http, job)['grammar_id']}"
    record = reference(url, dataset_name="spring", version=1, where=where, count=4, labels={"maple": 2, "oak": 2})
    summary = http.get(grammar).json()
    assert (summary["name"], summary["labels"]) == ("spring", ["maple", "oak"])
    assert summary["trained_on"] == record | {"background_dataset_id": None}
    assert http.patch(grammar, json={"name": 'é "2"'}).json() == summary | {"name": 'é "2"'}
    export = http.get(f"{grammar}/export").json()
    assert export["trained_on"]["curve_ids"] == ids
    imported = http.post("/v1/grammars", json=export)
    assert (imported.json()["name"], imported.json()["trained_on"]) == ('é "2"', summary["trained_on"])
    assert http.get(imported.headers["location"] + "/export").json() == export
    assert "example" in detail(http.patch("/v1/grammars/hand", json={"name": "mine"}), 403)
    assert "nmae" in detail(http.patch(url, json={"name": "a", "nmae": "b"}), 422)


def test_a_picture_stays_until_its_last_curve_goes_and_counts_against_the_quota(start):
    local = start(key_storage=250_000)
    http = local.new_key("first")
    two, one = mask([20, 100], 100_000), mask([60], 100_000)
    url = http.post("/v1/datasets", files=annotated(two, 2)).headers["location"]
    http.post(f"{url}/curves", files=annotated(one, 1)).raise_for_status()
    curves = [f"{url}/curves/{id}" for id in listed(http, url, "id")]
    assert listed(http, url, "picture") == ["scan.png"] * 3
    assert [http.get(f"{curve}/picture").content for curve in curves] == [two, two, one]
    assert http.get(f"{curves[0]}/picture").headers["content-type"] == "image/png"
    another = annotated(mask([70], 100_000), 1)
    http.delete(curves[0])
    assert "storage" in detail(http.post(f"{url}/curves", files=another), 413)
    assert http.patch(curves[1], json={"label": "elm"}).is_success
    assert http.get(f"{curves[1]}/picture").content == two
    http.delete(curves[1])
    assert rows_in(local, schema.pictures) == 1
    assert http.post(f"{url}/curves", files=another).status_code == 201
    bare = http.post(f"{url}/curves", json={"curves": [SQUARE]}).json()["added"][0]
    assert "no picture" in detail(http.get(f"{url}/curves/{bare}/picture"), 404)
    http.delete(url)
    assert rows_in(local, schema.pictures) == 0


@pytest.mark.parametrize("headers", [{}, ASYNC], ids=["at once", "job"])
def test_an_unusable_file_gets_a_row_and_does_not_fail_the_rest(local, headers):
    http = local.http
    arcs = [{"points": [[0, 0], [1, 2 + at], [3, 3], [5, 0]], "closed": False, "label": "arc"} for at in range(3)]
    job = http.post("/v1/grammars/train", json={"dataset_id": upload(http, arcs), "rounds": 1})
    local.run_jobs()
    route = f"/v1/grammars/{result_of(http, job)['grammar_id']}/classify?format=csv"
    files = {"a.json": arcs[0] | {"name": "a"}, "ring.json": SQUARE, "b.json": arcs[1] | {"name": "b"}}
    members = {name: json.dumps(curve) for name, curve in files.items()} | {"torn.png": "torn"}
    answer = http.post(route, files=zipped(members), headers=headers)
    if headers:
        local.run_jobs()
        answer = http.get(answer.json()["urls"]["result"], params={"format": "csv"})
    rows = list(csv.DictReader(io.StringIO(answer.text)))
    assert [(row["name"], row["label"]) for row in rows] == [
        ("a", "arc"),
        ("b", "arc"),
        ("torn.png", ""),
        ("square", ""),
    ]
    assert [bool(row["skipped"]) for row in rows] == [False, False, True, True]
    assert "closed" in detail(http.post(route, files={"file": ("ring.json", members["ring.json"])}), 422)
    assert "closed" in detail(http.post(route, json={"curves": list(files.values())}), 422)


def test_one_file_past_a_limit_is_skipped_by_classify_but_all_of_them_together_are_refused(local, monkeypatch):
    route = "/v1/grammars/hand/classify"
    members = {"a.json": json.dumps(SQUARE), "long.json": json.dumps({"points": [[0, 1]] * 100_001})}
    answer = local.http.post(route, files=zipped(members)).json()
    assert [result["name"] for result in answer["results"]] == ["square"]
    assert ["100,000" in entry["reason"] for entry in answer["skipped"]] == [True]
    assert "100,000" in detail(local.http.post(route, files={"file": ("long.json", members["long.json"])}), 413)
    monkeypatch.setattr("shapegram.io.source.MAX_TOTAL_POINTS", 6)
    assert "split" in detail(
        local.http.post(route, files=zipped({f"{at}.json": members["a.json"] for at in "ab"})), 413
    )


@pytest.mark.parametrize("format", ["json", "csv", "tps", "svg"])
def test_an_export_in_many_blocks_is_the_same_as_in_one(local, monkeypatch, format):
    http = local.http
    url, _ = made(http, [curve | {"name": f"é\t{at}"} for at, curve in enumerate(SITES * 3)])

    def exports():
        job = http.post("/v1/grammars/hand/parse", json=reference(url)).json()
        local.run_jobs()
        return [http.get(route, params={"format": format}) for route in (f"{url}/curves", job["urls"]["result"])]

    whole = exports()
    monkeypatch.setattr("shapegram.app.http.responses.BLOCK_BYTES", 100)
    monkeypatch.setattr("shapegram.app.store.jobs.BLOB_PART", 1000)
    monkeypatch.setattr("shapegram.app.store.items.ROWS_AT_ONCE", 2)
    streamed = exports()
    assert [answer.content for answer in streamed] == [answer.content for answer in whole]
    assert "content-length" not in streamed[0].headers
