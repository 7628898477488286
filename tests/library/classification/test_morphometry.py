from dataclasses import replace

import numpy as np
import orjson
import pytest

from shapegram import train
from shapegram.classification.classifier import Classifier
from shapegram.classification.coordinates import learn_frame
from shapegram.classification.morphometry import choose_evidence
from shapegram.classification.training_set import TrainingSet
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import canonical
from tests.library.classification.shapes import curves_of

SIZES = {"small": 1.0, "middling": 1.5, "large": 2.2}


def stages(each, seed):
    """One shape in three real sizes, each drawn at any magnification, and a star of the middle size."""
    rng, curves = np.random.default_rng(seed), []
    for curve, label in zip(
        curves_of({"egg": 3 * each, "star": each}, seed), [*SIZES] * each + ["star"] * each, strict=True
    ):
        zoom, size = rng.uniform(1, 50), SIZES.get(label, 1.5) * rng.lognormal(0, 0.04)
        curves.append(replace(curve, points=curve.points * zoom, scale=size / zoom, label=label))
    return curves


@pytest.fixture(scope="module")
def model():
    curves = stages(8, 0)
    return train([*curves[:-1], replace(curves[-1], scale=None)], rounds=2)


def test_size_names_labels_of_one_shape(model):
    unseen = stages(3, 1)
    assert [result["label"] for result in model.classify(unseen)] == [curve.label for curve in unseen]
    assert [result["label"] for result in model.parse(unseen)] == [curve.label for curve in unseen]
    assert model.report["cross_validation"]["accuracy"] == 1
    assert model.report["weights_with_size"]["size"] > 0 == model.report["weights"]["size"]


def test_a_curve_with_no_scale_is_answered_by_shape(model):
    *eggs, star = model.classify([replace(curve, scale=None) for curve in stages(1, 1)])
    assert star["label"] == "star"
    assert all(egg["label"] in SIZES and egg["confidence"] < 0.8 for egg in eggs)


def test_a_size_in_another_unit_is_set_aside_and_unusual(model):
    curve = stages(1, 1)[0]
    foreign, bare = model.classify([replace(curve, scale=1000 * curve.scale), replace(curve, scale=None)])
    assert (foreign["probabilities"], foreign["unusual"]) == (bare["probabilities"], True)


def test_size_is_stored(model):
    stored = Classifier.from_document(orjson.loads(orjson.dumps(model.classifier.to_document())))
    assert stored.weights_with_size == model.classifier.weights_with_size
    assert replace(model, classifier=stored).classify(stages(1, 1)) == model.classify(stages(1, 1))


def chosen(curves):
    """What is chosen where the features and the grammars say nothing."""
    examples = TrainingSet.of(curves, np.unique([c.label for c in curves], return_inverse=True)[1])
    return choose_evidence(examples, np.zeros((len(curves), len(examples.counts), 2)), False)


def test_coordinates_vote_where_they_help_and_size_does_not_where_it_is_noise():
    rng = np.random.default_rng(0)
    found = chosen([replace(c, scale=rng.lognormal()) for c in curves_of({"egg": 15, "peanut": 15}, 0)])
    assert (found.size, found.by_shape.trust) == (None, pytest.approx(1))
    unseen = curves_of({"egg": 2, "peanut": 2}, 1)
    assert [found.coordinates.evidence(canonical(curve), False).argmax() for curve in unseen] == [0, 0, 1, 1]
    noise = chosen([replace(c, label="ab"[at % 2]) for at, c in enumerate(curves_of({"egg": 30}, 0))])
    assert noise.coordinates is None


def test_size_is_not_used_when_a_label_has_no_scale_and_the_report_says_so():
    report = train([replace(c, scale=None) if c.label == "star" else c for c in stages(2, 0)], rounds=1).report
    assert (report["weights_with_size"], [warning["name"] for warning in report["warnings"]]) == (None, ["size"])


@pytest.mark.parametrize("closed", [True, False])
def test_coordinates_are_those_of_the_shape_however_it_is_placed(closed):
    curves = curves_of({"left": 20}, 0, closed=closed)
    frame = learn_frame([canonical(curve) for curve in curves], False)
    moved = replace(curves[0], points=as_pairs(np.roll(curves[0].z[::-1], 40 * closed).conj() * (3 - 2j) + 7))
    before, after = (frame.components(canonical(curve), False) for curve in (curves[0], moved))
    assert after == pytest.approx(before, abs=1e-6)
    assert abs(before).max() > 1e-3
