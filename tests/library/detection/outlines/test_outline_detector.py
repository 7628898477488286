import json
from dataclasses import replace

import numpy as np
import pytest
import supervision
from PIL import ExifTags, Image

from shapegram.detection.outlines.clutter import clutter
from shapegram.errors import LimitError
from shapegram.examples.hand_built import figure, hand
from shapegram.examples.leaves import example_curves
from shapegram.examples.scenes import example_scene
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.grammar.derivations import derive
from shapegram.grammar.rules import mixture
from shapegram.models.shape_model import model_of
from shapegram.models.training import train
from tests.library.detection.pictures import KEY, TOOTH, drawing, encoded, found_in, key_model, outline_of, overlap

CENTRE = 160 + 120j
CIRCLE = np.exp(2j * np.pi * np.arange(60) / 60)
SQUARE = np.array([1 + 1j, -1 + 1j, -1 - 1j, 1 - 1j])


def test_leaves_in_clutter_are_found_and_named():
    picture, leaves = example_scene(1)
    model = train(example_curves(4))
    found = {one["class"]: one for one in found_in(picture, model)}
    assert sorted(found) == ["maple", "oak"]
    for leaf in leaves:
        assert overlap(found[leaf.label], leaf.z) > 0.9
        assert model.labels[found[leaf.label]["class_id"]] == leaf.label


@pytest.mark.parametrize(("mirrored", "degrees"), [(False, 0), (True, 10), (False, 125), (True, -80)])
def test_pose_landmarks_and_box_follow_the_object(mirrored, degrees):
    z = (-KEY.conj() if mirrored else KEY) * 150 * np.exp(1j * np.radians(degrees)) + CENTRE
    (found,) = found_in(drawing([z]), max_rotation=180 if abs(degrees) > 15 else 15)
    assert found["mirrored"] == mirrored
    assert overlap(found, z) > 0.92
    assert abs(complex(*found["landmarks"]["tooth"]) - z[TOOTH]) < 5
    box = [(z.real.min() + z.real.max()) / 2, (z.imag.min() + z.imag.max()) / 2, np.ptp(z.real), np.ptp(z.imag)]
    assert [found[key] for key in ("x", "y", "width", "height")] == pytest.approx(box, abs=3)


def test_an_object_turned_past_max_rotation_is_not_found():
    assert found_in(drawing([KEY * 150j + CENTRE])) == []


@pytest.mark.parametrize("shape", [KEY, -KEY.conj()])
def test_the_parts_of_the_tree_tile_the_outline(shape):
    (found,) = found_in(drawing([shape * 150 + CENTRE]))

    def covered(part):
        children = part["children"]
        if not children:
            return (part["end"] - part["start"]) % len(found["points"])
        assert [child["start"] for child in children] + [part["end"]] == [part["start"]] + [c["end"] for c in children]
        return sum(map(covered, children))

    assert covered(found["tree"]) == len(found["points"])


def test_many_objects_are_each_found_once():
    keys = [KEY * 66 + complex(x, y) for x in range(42, 320, 78) for y in range(28, 240, 46)]
    found = found_in(drawing(keys), max_detections=100)
    assert len(found) == len(keys)
    assert all(max(overlap(one, z) for one in found) > 0.8 for z in keys)
    assert [one["score"] for one in found] == sorted((one["score"] for one in found), reverse=True)
    assert len(found_in(drawing(keys), max_detections=3)) == 3


def test_sizes_choose_among_objects():
    picture = drawing([KEY * 180 + 120 + 70j, KEY * 32 + 250 + 190j])
    assert [one["width"] for one in found_in(picture, min_size=20, max_size=60)] == pytest.approx([32], abs=2)
    assert [one["width"] for one in found_in(picture, min_size=100)] == pytest.approx([180], abs=3)
    assert found_in(picture, min_size=5000) == []
    with pytest.raises(LimitError, match="tiles"):
        found_in(picture, max_size=5)


@pytest.mark.parametrize("solid", [True, False], ids=["grey", "line drawing"])
def test_colour_is_not_needed(solid):
    z = KEY * 170 + CENTRE
    (found,) = found_in(drawing([z], solid=solid).convert("L"))
    assert overlap(found, z) > 0.85


@pytest.mark.parametrize(("shape", "other"), [(CIRCLE, SQUARE), (SQUARE, CIRCLE)])
def test_plain_shapes_are_told_apart(shape, other):
    z = shape * 45 + 80 + 120j
    picture = drawing([z, other * 45 + 230 + 120j])
    best, second, *_ = found_in(picture, train([Curve(as_pairs(shape))]), min_confidence=0)
    assert overlap(best, z) > 0.93
    assert best["confidence"] > 0.99
    assert second["score"] < best["score"] - 15


def test_a_hand_built_outline_may_run_either_way():
    grammar, scores = hand(), []
    flipped = grammar.rules._replace(midpoint=grammar.rules.midpoint.conj())
    for one in grammar, replace(grammar, rules=flipped):
        z, _ = derive(one, np.random.default_rng(0), 0)
        (found,) = found_in(drawing([(z - z.mean()) / z.std() * 55 + CENTRE]), model_of(one))
        scores.append(found["score"])
    assert scores[0] == pytest.approx(scores[1], abs=4)


def test_a_tiny_picture_is_searched():
    (found,) = found_in(drawing([KEY * 140 + 80 + 80j], (160, 160)).reduce(10))
    assert found["width"] == pytest.approx(14, abs=1.5)


def test_an_open_curve_is_found():
    along = np.linspace(-1, 1, 50)
    wave = along + 0.5j * np.sin(4 * along) * (1 + along / 2)
    z = wave * 90 + CENTRE
    (found,) = found_in(drawing([z], solid=False, closed=False), train([Curve(as_pairs(wave), closed=False)]))
    assert abs(outline_of(found) - z[:, None]).min(axis=1).mean() < 3
    assert found["tree"]["start"] != found["tree"]["end"]


def test_a_hand_built_grammar_detects_its_own_samples():
    grammar = mixture([hand(), figure()], [1, 1], ["hand/", "figure/"])
    model, rng = model_of(grammar), np.random.default_rng(5)
    for _ in range(4):
        z, derivation = derive(grammar, rng, 0.5)
        z = (z - z.mean()) / z.std() * 55 + CENTRE
        (found,) = found_in(drawing([z]), model)
        assert overlap(found, z) > 0.85
        assert found["tree"]["children"][0]["symbol"] == grammar.symbols[grammar.starts.left[derivation.start]]


@pytest.mark.parametrize("size", [(1, 1), (16, 16), (40_000, 16), (320, 240)])
def test_blank_and_noise_give_nothing(size):
    noise = np.random.default_rng(0).integers(0, 256, (size[1], size[0], 3), np.uint8)
    assert found_in(Image.new("RGB", size, "grey")) == []
    assert found_in(Image.fromarray(noise)) == []


def test_no_threshold_gives_the_best_candidates_however_poor():
    found = found_in(Image.fromarray(clutter(99)[:240, :320]), min_confidence=0)
    assert len(found) > 3
    assert found[-1]["confidence"] < 0.05


def test_a_large_turned_photograph_is_answered_in_its_own_pixels():
    z, exif = KEY * 150 + 120 + 100j, Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    stored = drawing([z]).resize((3200, 2400)).transpose(Image.Transpose.ROTATE_90)
    answer = key_model().detect(encoded(stored, exif=exif))
    assert answer["image"] == {"width": 3200, "height": 2400}
    assert overlap(answer["predictions"][0], z * 10 + 4.5 + 4.5j) > 0.92


def test_supervision_reads_the_answer():
    z = KEY * 150 + CENTRE
    answer = json.loads(json.dumps(key_model().detect(encoded(drawing([z])))))
    read = supervision.Detections.from_inference(answer)
    assert read.xyxy[0] == pytest.approx([z.real.min(), z.imag.min(), z.real.max(), z.imag.max()], abs=2)
    assert read.data["class_name"].tolist() == ["key"]
    assert read.mask[0, 112, 110]
    assert not read.mask[0, 150, 180]
