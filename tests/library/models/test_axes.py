"""A curve's axes change nothing but its coordinates."""

from dataclasses import replace

import numpy as np
import pytest

from shapegram import Curve, example_curves, example_photograph, load, train
from tests.library.classification.shapes import curves_of


def y_up(curve):
    landmarks = {name: (x, 500 - y) for name, (x, y) in curve.landmarks.items()}
    return replace(curve, points=curve.points * [1, -1] + [0, 500], landmarks=landmarks, axes="y_up")


def on_the_globe(z, latitude):
    latitudes = latitude - z.imag / 1000
    return 20 + z.real / 1000 / np.cos(np.radians(latitudes)) + 1j * latitudes


def test_a_grammar_whose_y_runs_up_finds_its_shapes_in_photographs():
    curves, photograph = example_curves(4), example_photograph(1)
    models = train(curves), load(train([y_up(curve) for curve in curves]).to_document())
    usual, found = ({one["class"]: one for one in model.detect(photograph)["predictions"]} for model in models)
    assert sorted(found) == ["maple", "oak"]
    for name, one in found.items():
        assert one["landmarks"]["tip"] == pytest.approx(usual[name]["landmarks"]["tip"], abs=8)
    assert models[1].sample(1)[0].axes == "y_up"


def test_handedness_is_that_of_the_object_whichever_way_y_runs():
    scans, unseen = ([replace(c, axes="y_down") for c in curves_of({"left": 4, "right": 4}, seed)] for seed in (0, 1))
    model = train([y_up(curve) if index % 4 == 0 else curve for index, curve in enumerate(scans)])
    for curves in unseen, [y_up(curve) for curve in unseen]:
        assert [result["label"] for result in model.classify(curves)] == [curve.label for curve in unseen]


def test_degrees_are_flattened_and_answers_come_back_in_them():
    model = train([replace(curve, axes="y_down") for curve in example_curves(4)])
    for leaf in example_curves(1, seed=1):
        (parse,) = model.parse(Curve(on_the_globe(leaf.z, 70), axes="degrees"))
        assert parse["label"] == leaf.label
        assert abs(complex(*parse["landmarks"]["tip"]) - on_the_globe(leaf.z[120], 70)) < 0.01


def test_the_report_cites_ids():
    curves = [replace(curve, id=f"curve_{at}") for at, curve in enumerate(example_curves(8))]
    curves[3] = replace(curves[3], label="willow")
    assert [entry["id"] for entry in train(curves).report["mislabels"]] == ["curve_3"]
