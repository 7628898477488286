"""A keypoint grammar goes through the same routes as a shape grammar."""

import cv2
import numpy as np
import pytest

from benchmarks.harness.calls import SQUARE, detail, result_of, zipped

SIDE, OBJECT = 200, 110


def texture(seed, side):
    return cv2.resize(np.random.default_rng(seed).integers(0, 256, (side // 12,) * 2, np.uint8), (side, side))


def photograph_of(label, seed):
    pixels = texture(seed, SIDE)
    top, left = np.random.default_rng(seed).integers(10, SIDE - OBJECT - 10, 2)
    pixels[top : top + OBJECT, left : left + OBJECT] = texture(list(label.encode()), OBJECT)
    return cv2.imencode(".png", pixels)[1].tobytes()


@pytest.fixture(scope="module")
def http(server):
    """On one stack only, since this training is slow."""
    return server.http


@pytest.fixture(scope="module")
def keypoints(http):
    members = {
        f"{label}/{at}.png": photograph_of(label, 100 * len(label) + at) for label in ("rug", "tile") for at in range(6)
    }
    dataset = http.post("/v1/datasets", files=zipped(members), data={"kind": "images"}).json()
    job = http.post("/v1/grammars/train", json={"dataset_id": dataset["id"], "max_rotation": 0, "max_aspects": 1})
    return f"/v1/grammars/{result_of(http, job)['grammar_id']}"


def test_it_detects_and_classifies_photographs_even_after_an_export(http, keypoints):
    copy = http.post("/v1/grammars", content=http.get(f"{keypoints}/export").content)
    assert copy.json()["kind"] == "keypoint"
    url, files = copy.headers["location"], {"file": ("new.png", photograph_of("tile", 7))}
    best = http.post(f"{url}/detect?min_confidence=0", files=files).json()["predictions"][0]
    assert best["class"] == http.post(f"{url}/classify", files=files).json()["results"][0]["label"] == "tile"
    assert best["keypoints"]
    assert "<svg" in http.get(f"{url}/drawing").text


def test_what_needs_outlines_says_so(http, keypoints):
    for answer in (
        http.get(f"{keypoints}/samples"),
        http.get(f"{keypoints}/typical"),
        http.post(f"{keypoints}/parse", json={"curves": [SQUARE]}),
        http.post(f"{keypoints}/detect?method=exact", files={"file": photograph_of("rug", 1)}),
    ):
        assert "keypoint grammar" in detail(answer, 422)
    assert "takes photographs" in detail(http.post(f"{keypoints}/classify", json={"curves": [SQUARE]}), 422)
