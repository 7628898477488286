import json

import pytest

from benchmarks.harness.calls import SQUARE, detail, upload, zipped


def count(http):
    return http.get("/v1/datasets").json()["total"]


def test_curves_come_back_as_they_were_sent(http):
    curve = {
        "name": "é\0<b>",
        "label": "a\0",
        "closed": False,
        "points": [[0.1, -1e-9], [1 / 3, 2e15], [5, 5]],
        "landmarks": {"tip": [5, 5]},
        "scale": 0.25,
    }
    made = http.post("/v1/datasets", json={"name": "one\0", "curves": [curve, SQUARE]})
    assert made.status_code == 201
    assert made.json().items() >= {"name": "one\0", "kind": "curves", "count": 2, "labels": {"a\0": 1}}.items()
    assert http.get(made.headers["location"]).json() == made.json()
    assert http.get(made.headers["location"] + "/curves").json()["curves"][0].items() >= curve.items()


def test_bad_curves_among_good_ones_are_skipped(http):
    nan = {"name": "nan", "points": [[0, 0], [1, float("nan")], [2, 0]]}
    curves = [nan, SQUARE, {"points": [[1, 1]] * 5}, 7, {**SQUARE, "closed": "perhaps"}]
    made = http.post("/v1/datasets", content=json.dumps({"curves": curves})).json()
    assert made["count"] == 1
    assert [entry["name"] for entry in made["skipped"]] == ["nan", "curves[2]", "curves[3]", "square"]
    assert "point 1" in made["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        ("", 422, "no body"),
        ("[1]", 422, "JSON object"),
        ('{"curves": []}', 422, "at least 1"),
        ('{"curves": [{"points": [[0,0],[1,1],[0,1]]},]}', 422, "column 45"),
        ('{"curves": [{"points": [[0,0],[1,1]]}]}', 422, "3 distinct points"),
        ('{"curves": [{"points": [[0,0],[1,1],[1e999,0]]}]}', 422, "finite"),
        ('{"curves": [{"points": [[0,0],[1,1],[0,1]]}], "nmae": ""}', 422, "nmae"),
        pytest.param('{"curves":' + "[" * 10_000, 422, "recursion limit", id="deep"),
        pytest.param(json.dumps({"curves": [{"points": [[0, 1]] * 100_001}]}), 413, "100,000", id="long"),
    ],
)
def test_an_unusable_upload_is_explained_and_leaves_nothing(http, body, status, words):
    before = count(http)
    assert words in detail(http.post("/v1/datasets", content=body), status)
    assert count(http) == before


def test_files_are_read_with_their_folders_and_options(http):
    files = zipped({"elm/a.csv": "0,0\n4,0\n4,4\n0,4\n", "notes.docx": "x"})
    made = http.post("/v1/datasets", files=files, data={"closed": "false", "name": "mine"}).json()
    assert (made["name"], made["labels"], len(made["skipped"])) == ("mine", {"elm": 1}, 1)
    assert http.get(f"/v1/datasets/{made['id']}/curves").json()["curves"][0]["closed"] is False


def test_a_form_without_a_file_says_how_to_send_one(http):
    assert "file=@" in detail(http.post("/v1/datasets", files={"file": (None, "leaves.tps")}), 422)


@pytest.mark.parametrize("format", ["csv", "tps", "svg"])
def test_an_export_uploads_again(http, leaves, format):
    written = http.get(f"/v1/datasets/{upload(http, leaves)}/curves", params={"format": format}).content
    assert http.post("/v1/datasets", files={"file": (f"leaves.{format}", written)}).json()["count"] == len(leaves)


def test_photographs_are_kept_as_they_are(http, photograph):
    made = http.post("/v1/datasets", files={"file": ("a.jpg", photograph)}, data={"kind": "images"})
    url = made.headers["location"]
    kept = http.get(f"{url}/images/0")
    assert (kept.content, kept.headers["content-type"]) == (photograph, "image/jpeg")
    assert "1 images" in detail(http.get(f"{url}/images/1"), 404)
    assert "photographs" in detail(http.get(f"{url}/curves"), 422)


def test_lists_and_curves_are_paged(http):
    ids = [upload(http, [SQUARE | {"name": str(at)} for at in range(450)]) for _ in range(3)]
    assert [item["id"] for item in http.get("/v1/datasets?limit=2&offset=1").json()["items"]] == [ids[1], ids[0]]
    curves = http.get(f"/v1/datasets/{ids[0]}/curves?offset=150&limit=290").json()["curves"]
    assert [curve["name"] for curve in curves] == [str(at) for at in range(150, 440)]


def test_a_deleted_or_unknown_dataset_is_404(http):
    url = f"/v1/datasets/{upload(http, [SQUARE])}"
    assert http.delete(url).status_code == 204
    for missing in (url, f"{url}/curves", "/v1/datasets/%00"):
        assert "no dataset" in detail(http.get(missing), 404)
