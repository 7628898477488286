import pytest

from benchmarks.harness.calls import SQUARE, detail, upload


def test_a_trained_grammar_describes_itself(http, grammar, leaves):
    summary = http.get(grammar).json()
    labels = sorted({curve["label"] for curve in leaves})
    assert (summary["name"], summary["labels"], summary["example"]) == ("leaves", labels, False)
    assert summary["rule_count"] >= summary["symbol_count"] > 0
    assert [series["label"] for series in summary["history"]] == labels
    assert "cross_validation" in http.get(f"{grammar}/report").json()
    assert [curve["label"] for curve in http.get(f"{grammar}/typical").json()["curves"]] == labels


def test_an_export_uploads_as_the_same_grammar(http, grammar, leaves):
    copy = http.post("/v1/grammars", content=http.get(f"{grammar}/export").content).headers["location"]
    assert http.get(f"{copy}/export").json() == http.get(f"{grammar}/export").json()
    first, second = (http.post(f"{url}/classify", json={"curves": leaves}).json() for url in (grammar, copy))
    assert first == second
    assert http.delete(copy).status_code == 204
    assert "no grammar" in detail(http.post(f"{copy}/classify", json={"curves": leaves}), 404)


def test_an_invalid_document_names_its_fault(http):
    document = http.get("/v1/grammars/hand/export").json()
    document["rules"][0]["probability"] = 2
    assert "rules[0].probability" in detail(http.post("/v1/grammars", json=document), 422)


def test_samples_follow_their_seed_and_label(http, grammar):
    def draw(seed):
        return http.get(f"{grammar}/samples", params={"count": 3, "seed": seed, "label": "oak"}).json()["curves"]

    assert [curve["label"] for curve in draw(1)] == ["oak"] * 3
    assert draw(1) == draw(1) != draw(2)
    assert "'oak'" in detail(http.get(f"{grammar}/samples?label=pine"), 422)


@pytest.mark.parametrize("path", ["samples?format=svg", "typical?format=svg", "drawing"])
def test_drawings_are_svg(http, grammar, path):
    drawing = http.get(f"{grammar}/{path}")
    assert drawing.headers["content-type"] == "image/svg+xml"
    assert "<svg" in drawing.text


def test_the_examples_end_the_list_and_cannot_be_deleted(http, grammar):
    total = http.get("/v1/grammars").json()["total"]
    paged = [http.get(f"/v1/grammars?limit=2&offset={at}").json()["items"] for at in range(0, total + 2, 2)]
    ids = [item["id"] for items in paged for item in items]
    assert len(set(ids)) == len(ids) == total
    assert ids[-3:] == ["hand", "figure", "sierpinski"]
    assert "example" in detail(http.delete("/v1/grammars/hand"), 403)


def test_training_that_cannot_work_is_refused_before_it_is_queued(http):
    def refusal(status, **body):
        return detail(http.post("/v1/grammars/train", json=body), status)

    dataset = upload(http, [SQUARE])
    assert "no dataset" in refusal(404, dataset_id="dataset_0")
    assert "dataset_id" in refusal(422)
    assert "ronds" in refusal(422, dataset_id=dataset, ronds=3)
    assert refusal(422, dataset_id=dataset, seed=10**30)
    assert "kind=images" in refusal(422, dataset_id=dataset, background_dataset_id=dataset)
    assert "open" in refusal(422, dataset_id=upload(http, [SQUARE, SQUARE | {"closed": False}]))
