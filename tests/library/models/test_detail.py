from dataclasses import replace

import numpy as np
import pytest

from shapegram import Curve, example_curves, load, train
from shapegram.examples.hand_built import hand
from shapegram.geometry.outline import canonical
from shapegram.geometry.procrustes import rotation
from shapegram.kernels.rings import resample
from shapegram.models.shape_model import model_of
from shapegram.shapes.margins import margin_of

TURN = np.linspace(0, 2 * np.pi, 1500, endpoint=False)


def egg(teeth, rng):
    radius = 1 + rng.normal(0.2, 0.02) * np.cos(2 * TURN) + 0.08 * np.sin(3 * TURN)
    radius += 0.002 * teeth * np.cos(rng.integers(110, 130) * TURN)
    return Curve(radius * np.exp(1j * TURN), label="toothed" if teeth else "entire")


@pytest.fixture(scope="module")
def eggs():
    rng = np.random.default_rng(0)
    return train([egg(teeth, rng) for teeth in (0, 1) * 6]), [egg(teeth, rng) for teeth in (0, 1) * 10]


def test_the_grammars_alone_see_teeth_that_the_chart_is_too_coarse_for(eggs):
    model, unseen = eggs
    document = model.to_document() | {"classifier": None}
    coarse = document | {"labels": [{k: v for k, v in label.items() if k != "margins"} for label in document["labels"]]}
    right = [
        np.mean([result["label"] == result["given_label"] for result in load(each).classify(unseen)])
        for each in (document, coarse)
    ]
    assert right[0] == 1 > right[1]


def test_only_the_levels_that_a_curve_resolves_are_read(eggs):
    z = eggs[1][1].z
    curves = z, resample(z, 100, True), resample(z, 30, True), resample(40 * z, 2000, True).round()
    assert [margin_of(canonical(Curve(each))).levels for each in curves] == [4, 1, 0, 1]


def test_samples_have_their_labels_margin_and_stand_upright(eggs):
    model, unseen = eggs
    for label, real in zip(model.label_models, unseen, strict=False):
        for sample in model.sample(4, label=label.name):
            finest = [margin_of(canonical(curve)).statistics[-2] for curve in (sample, real)]
            assert finest[0] == pytest.approx(finest[1], abs=0.7)
            assert abs(np.angle(rotation(sample.z[::4], label.atlas.typical))) < 0.02


@pytest.mark.parametrize("corners", [3, 4])
def test_a_polygon_is_no_hand(corners):
    assert model_of(hand()).classify(np.exp(2j * np.pi * np.arange(corners) / corners))[0]["unusual"]


def test_a_curves_own_landmarks_are_obeyed_where_its_shape_says_nothing():
    rng = np.random.default_rng(0)

    def pebble():
        z = (1 + rng.normal(0, 0.02, 4) @ np.cos(np.outer(range(2, 6), TURN) + rng.uniform(0, 7, (4, 1)))) * np.exp(
            1j * TURN
        )
        at = rng.integers(1500)
        return Curve(z, landmarks={"a": (z[at].real, z[at].imag), "b": (z[at - 500].real, z[at - 500].imag)})

    model, curves = train([pebble() for _ in range(10)]), [pebble() for _ in range(10)]
    nearest = []
    for curve, parse in zip(curves, model.parse(curves, points=200), strict=True):
        points = np.array(parse["points"]) @ [1, 1j]
        for name, place in curve.landmarks.items():
            assert parse["landmarks"][name] == pytest.approx(place, abs=1e-4)
        nearest.append([abs(points - complex(*place)).argmin() for place in curve.landmarks.values()])
    assert abs((np.array(nearest) - nearest[0] + 100) % 200 - 100).max() <= 1


def test_b_and_d_are_told_apart_from_one_example_each():
    rng = np.random.default_rng(0)
    bowl = 2.5 + 4.5j + 1.5 * np.exp(1j * np.linspace(-np.pi / 2, np.pi / 2, 12))
    b = resample(np.concatenate([[0, 1, 1 + 3j], bowl, [6j]]), 200, True)

    def written(label):
        z = b + rng.normal(0, 0.03) * b.conj() + rng.normal(0, 0.005) * b**2
        return Curve(z if label == "b" else -z.conj(), label=label)

    results = train([written("b"), written("d")]).classify([written(label) for label in "bd" * 10])
    assert [result["label"] for result in results] == list("bd" * 10)


@pytest.mark.parametrize("seed", range(3))
def test_willows_agree_on_which_end_is_which(seed):
    willows = example_curves(20, seed)[60:]
    bare = [replace(curve, landmarks={}) for curve in willows]
    tips = [
        abs(np.array(parse["points"]) @ [1, 1j] - complex(*leaf.landmarks["tip"])).argmin()
        for leaf, parse in zip(willows, train(bare[:8]).parse(bare), strict=True)
    ]
    assert abs((np.array(tips) - tips[0] + 32) % 64 - 32).max() <= 2
