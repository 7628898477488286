import pytest

from benchmarks.harness.calls import ASYNC, SQUARE, detail, example_curves, result_of, upload, zipped


def test_new_curves_are_classified_in_order(http, grammar):
    unseen = example_curves(http, seed=1)
    results = http.post(f"{grammar}/classify", json={"curves": unseen}).json()["results"]
    assert [(result["name"], result["label"]) for result in results] == [(c["name"], c["label"]) for c in unseen]


@pytest.mark.parametrize(
    ("verb", "format"), [("classify", "csv"), ("parse", "tps"), ("parse", "parts"), ("parse", "svg")]
)
def test_a_job_gives_the_answer_that_is_given_at_once(http, grammar, leaves, verb, format):
    dataset = upload(http, leaves)
    url, inline = f"{grammar}/{verb}", http.get(f"/v1/datasets/{dataset}/curves").json()
    at_once = http.post(url, json=inline)
    assert at_once.status_code == 200
    for job in (http.post(url, json=inline, headers=ASYNC), http.post(url, json={"dataset_id": dataset})):
        assert job.status_code == 202
        assert result_of(http, job) == at_once.json()
        written = http.get(job.headers["location"] + "/result", params={"format": format})
        assert written.text == http.post(url, json=inline, params={"format": format}).text


def test_files_are_classified_and_what_was_left_out_is_listed(http, grammar, leaves):
    tps = http.get(f"/v1/datasets/{upload(http, leaves[:2])}/curves?format=tps").content
    files = [("file", ("leaves.tps", tps)), ("file", ("empty.csv", b""))]
    answer = http.post(f"{grammar}/classify", files=files).json()
    assert [result["label"] for result in answer["results"]] == [curve["label"] for curve in leaves[:2]]
    assert [entry["name"] for entry in answer["skipped"]] == ["empty.csv"]
    assert result_of(http, http.post(f"{grammar}/classify", files=files, headers=ASYNC)) == answer


def test_a_bad_json_curve_is_named_rather_than_shifting_the_results(http, grammar):
    body = {"curves": [SQUARE, {"points": [[0, 0]]}, SQUARE]}
    assert "curves[1]" in detail(http.post(f"{grammar}/classify", json=body), 422)


def test_a_misspelt_option_is_refused(http, grammar):
    assert "resolutoin" in detail(http.post(f"{grammar}/parse?resolutoin=32", json={"curves": [SQUARE]}), 422)


@pytest.mark.parametrize(("count", "query"), [(201, ""), (200, "?resolution=100000")])
def test_too_much_to_answer_at_once_points_to_jobs(http, grammar, count, query):
    refusal = http.post(f"{grammar}/parse{query}", json={"curves": [SQUARE] * count})
    assert "Prefer: respond-async" in detail(refusal, 413)


def test_too_many_scans_are_refused_unread(http, grammar):
    files = zipped({f"{at}.png": "not a picture" for at in range(201)})
    assert "201" in detail(http.post(f"{grammar}/classify", files=files), 413)


def test_a_photograph_gives_detections_and_overlays(http, grammar, photograph):
    url, files = f"{grammar}/detect?min_confidence=0&max_detections=2", {"file": ("scene.jpg", photograph)}
    found = http.post(url, files=files).json()
    assert len(found["predictions"]) == 2
    job = http.post(url, files=files, headers=ASYNC)
    assert result_of(http, job)["predictions"] == found["predictions"]
    assert http.get(job.headers["location"] + "/result?format=png").content.startswith(b"\x89PNG")
    assert "<svg" in http.post(f"{url}&format=svg", content=photograph, headers={"Content-Type": "image/jpeg"}).text


def test_a_dataset_of_photographs_is_detected_and_exported_as_coco(http, grammar, photograph):
    files = [("file", (name, photograph)) for name in ("a.jpg", "b.jpg", "c.jpg")]
    dataset = {"dataset_id": http.post("/v1/datasets?kind=images", files=files).json()["id"]}
    job = http.post(f"{grammar}/detect?min_confidence=0&max_detections=1", json=dataset)
    assert [result["name"] for result in result_of(http, job)["results"]] == ["a.jpg", "b.jpg", "c.jpg"]
    coco = http.get(job.headers["location"] + "/result?format=coco").json()
    assert len(coco["images"]) == len(coco["annotations"]) == 3
    assert "format=json|coco" in detail(http.get(job.headers["location"] + "/result?format=png"), 422)
    assert "without kind=images" in detail(http.post(f"{grammar}/classify", json=dataset), 422)


def test_exact_detection_is_a_job(http, grammar, photograph):
    job = http.post(f"{grammar}/detect?method=exact&grid=8&min_confidence=0", files={"file": photograph})
    assert job.status_code == 202
    assert result_of(http, job)["predictions"]


@pytest.mark.parametrize("headers", [{}, ASYNC])
def test_a_truncated_photograph_is_refused(http, grammar, photograph, headers):
    files = {"file": ("cut.jpg", photograph[:2000])}
    assert "cut.jpg" in detail(http.post(f"{grammar}/detect", files=files, headers=headers), 422)
