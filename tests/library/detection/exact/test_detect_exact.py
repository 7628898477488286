import io
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from shapegram.errors import LimitError
from shapegram.examples.hand_built import GrammarBuilder
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.polygons import filled
from shapegram.grammar.rules import mixture
from shapegram.models.shape_model import model_of
from shapegram.models.training import train

SHAPE = (360, 480)
BOOT = np.array([0, 50, 50 + 100j, 130 + 120j, 130 + 170j, 170j])


def picture(*outlines):
    pixels = np.full(SHAPE, 210, np.uint8)
    for z in outlines:
        pixels[filled(z, SHAPE) > 0] = 60
    return encoded(pixels)


def encoded(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


def exact(model, content, progress=lambda *_: None, **options):
    return model.detect(content, method="exact", **{"grid": 24} | options, progress=progress)["predictions"]


def overlap(prediction, z):
    found = filled(np.array([complex(point["x"], point["y"]) for point in prediction["points"]]), SHAPE)
    return (found & filled(z, SHAPE)).sum() / (found | filled(z, SHAPE)).sum()


@pytest.fixture(scope="module")
def boot():
    return train([Curve(as_pairs(BOOT), label="boot", landmarks={"toe": (130, 170)})])


def test_two_objects_are_each_found_once_with_their_handedness_and_landmarks(boot):
    plain, mirrored = 1.2 * BOOT + (30 + 50j), 440 + 90j - 1.3 * BOOT.conj()
    found = sorted(exact(boot, picture(plain, mirrored)), key=lambda one: one["x"])
    assert [(one["class"], one["mirrored"]) for one in found] == [("boot", False), ("boot", True)]
    for one, z in zip(found, (plain, mirrored), strict=True):
        assert overlap(one, z) > 0.8
        assert abs(complex(*one["landmarks"]["toe"]) - z[4]) < 30
        there, back = one["tree"]["children"]
        assert (there["start"], there["end"]) == (back["end"], back["start"])


def test_size_and_rotation_limit_the_search(boot):
    turned = 1.3j * BOOT + (350 + 80j)
    assert all(overlap(one, turned) < 0.7 for one in exact(boot, picture(turned), grid=16, max_detections=1))
    assert overlap(exact(boot, picture(turned), max_rotation=180, max_detections=1)[0], turned) > 0.8
    small = exact(boot, picture(1.5 * BOOT + (90 + 50j)), max_size=120, min_confidence=0, max_detections=1)
    assert all(max(one["width"], one["height"]) <= 120 for one in small)


def test_an_open_hand_built_curve_is_found():
    builder = GrammarBuilder()
    builder.part("zigzag", (0, 0), (1, -2), (2, 0), (3, -2), (4, 0))
    corners = np.array([[70, 280], [150, 120], [230, 280], [310, 120], [390, 280]])
    pixels = cv2.polylines(np.full(SHAPE, 255, np.uint8), [corners], False, 0, 4)
    (found,) = exact(model_of(builder.open("zigzag", resolution=16)), encoded(pixels))
    np.testing.assert_allclose([[point["x"], point["y"]] for point in found["points"]], corners, atol=25)
    assert (found["tree"]["symbol"], found["tree"]["start"], found["tree"]["end"]) == ("zigzag", 0, 4)


@pytest.mark.parametrize("shape", [SHAPE, (16, 16), (16, 900)])
def test_blank_and_noise_hold_nothing(boot, shape):
    assert exact(boot, encoded(np.zeros(shape, np.uint8))) == []
    assert exact(boot, encoded(np.random.default_rng(0).integers(0, 256, shape, np.uint8))) == []


def test_progress_can_cancel(boot):
    calls = []

    def cancel(*_):
        calls.append(None)
        if len(calls) == 200:
            raise InterruptedError

    with pytest.raises(InterruptedError):
        exact(boot, picture(BOOT + 99), cancel)


def test_a_grid_too_fine_for_the_grammar_is_refused_with_the_limit(boot):
    names = [str(number) for number in range(40)]
    many = mixture([replace(boot.grammar, labels=(name,)) for name in names], [1] * 40, names)
    with pytest.raises(LimitError, match=r"grid is 64, and the limit for a grammar of this size is \d\d;"):
        exact(model_of(many), picture(), grid=64)
