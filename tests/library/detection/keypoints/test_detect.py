import cv2
import numpy as np
import pytest

from tests.library.detection.keypoints.scenes import EMBLEM, emblem_model, encoded, scene


def detect(image, **options):
    return emblem_model().detect(encoded(image), **options)["predictions"]


def centre(prediction):
    return complex(prediction["x"], prediction["y"])


@pytest.mark.parametrize(("at", "scale"), [((50, 60), 1), ((150, 100), 0.75), ((100, 75), 1.5)])
def test_the_object_is_found_at_any_place_and_size(at, scale):
    (found,) = detect(scene(2000, (1, at, scale, 0)))
    points = np.array([[point["x"], point["y"]] for point in found["keypoints"]])
    assert abs(centre(found) - complex(*at)) < 12
    assert found["width"] == pytest.approx(EMBLEM * scale, rel=0.5)
    assert (abs(points - at) < 0.55 * EMBLEM * scale).all(axis=1).mean() > 0.85
    assert 0 <= np.min(found["triplets"]) < np.max(found["triplets"]) < len(points)


@pytest.mark.parametrize("degrees", [60, 135, 260])
def test_a_turned_object_needs_max_rotation(degrees):
    image = scene(2001, (1, (90, 75), 1, degrees))
    assert detect(image) == []
    assert abs(centre(detect(image, max_rotation=180)[0]) - (90 + 75j)) < 12


def test_a_mirror_image_is_found_and_said_to_be_one():
    image = scene(2002, (1, (60, 75), 1, 0))
    (plain,), (mirrored,) = detect(image), detect(image[:, ::-1].copy())
    assert plain["mirrored"] != mirrored["mirrored"]
    assert mirrored["x"] == pytest.approx(199 - plain["x"], abs=8)


def test_two_objects_give_two_detections_unless_one_is_too_large():
    image = scene(2003, (1, (60, 70), 1, 0), (1, (200, 110), 1.6, 0), size=(280, 200))
    assert sorted(found["x"] for found in detect(image)) == pytest.approx([60, 200], abs=15)
    small = detect(image, max_size=105)
    assert small[0]["x"] == pytest.approx(60, abs=15)
    assert max(found["width"] for found in small) <= 105


def test_min_size_reaches_a_small_object():
    image = scene(2004, (1, (500, 120), 1, 0), size=(640, 480))
    assert abs(centre(detect(image, min_size=60)[0]) - (500 + 120j)) < 15


def test_answers_are_in_the_pixels_of_a_large_original():
    (found,) = detect(cv2.resize(scene(2005, (1, (60, 80), 1, 0)), None, fx=8, fy=8))
    assert abs(centre(found) / 8 - (60 + 80j)) < 12


def test_hidden_nodes_go_missing():
    image = scene(2006, (1, (100, 75), 1.3, 0))
    (whole,) = detect(image)
    image[:, 115:170] = 128
    part = detect(image, min_confidence=0)[0]
    assert abs(centre(part) - centre(whole)) < 10
    assert len(part["keypoints"]) < len(whole["keypoints"])


def test_clutter_gives_only_unsure_candidates():
    assert not any(detect(scene(seed)) for seed in range(2010, 2016))
    assert detect(scene(2010), min_confidence=0)


@pytest.mark.parametrize("shape", [(100, 100), (1, 1), (2, 900), (900, 3)])
def test_a_featureless_image_gives_nothing(shape):
    assert detect(np.full(shape, 77, np.uint8), min_confidence=0, max_rotation=180) == []


@pytest.mark.parametrize("shape", [(2, 2), (3, 900), (900, 9)])
def test_a_sliver_of_noise_holds_no_object(shape):
    assert detect(np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8), max_rotation=180) == []
