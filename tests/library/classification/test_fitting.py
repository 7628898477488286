from dataclasses import replace

import numpy as np
import orjson
import pytest
from threadpoolctl import threadpool_limits

from shapegram.classification import heads
from shapegram.classification.classifier_training import fit_classifier
from shapegram.geometry.curve import as_pairs
from shapegram.models.training import train
from tests.library.classification.shapes import curves_of


def trained(curves, **options):
    return train(curves, rounds=2, **options)


def accuracy(model, counts):
    test = curves_of(counts, seed=9)
    return np.mean([r["label"] == c.label for r, c in zip(model.classify(test), test, strict=True)])


def test_labels_that_are_mirror_images_make_the_classifier_handed():
    counts = {"left": 5, "right": 5, "star": 5}
    model = trained(curves_of(counts, 0))
    assert model.report["handed"]
    assert accuracy(model, counts) == 1


@pytest.mark.parametrize(("mirror", "handed"), [("yes", False), ("no", True)])
def test_handedness_can_be_forced(mirror, handed):
    kinds = ("left", "right") if mirror == "yes" else ("trefoil", "star")
    assert trained(curves_of(dict.fromkeys(kinds, 5), 0), mirror=mirror).classifier.handed == handed


def test_the_report_finds_a_mislabel_and_an_outlier():
    curves = curves_of({"trefoil": 30, "peanut": 30, "star": 30, "cog": 1}, 0)
    curves[3], curves[90] = replace(curves[3], label="peanut"), replace(curves[90], label="star")
    report = orjson.loads(orjson.dumps(trained(curves).report))
    assert [(e["index"], e["name"], e["predicted"]) for e in report["mislabels"]] == [(3, "trefoil 3", "trefoil")]
    assert report["outliers"][0]["name"] == "cog 0"
    validation = report["cross_validation"]
    assert validation["confusion"]["peanut"] == {"peanut": 30, "trefoil": 1}
    assert validation["label_accuracy"]["trefoil"] == 1
    assert 89 / 91 <= validation["accuracy"] <= 90 / 91
    assert 0.9 < validation["grammar_accuracy"] < 1


def test_labels_that_mean_nothing_are_reported_as_chance_and_given_little_confidence():
    curves = [replace(curve, label="abc"[index % 3]) for index, curve in enumerate(curves_of({"egg": 30}, 0))]
    model = trained(curves)
    assert model.report["cross_validation"]["accuracy"] < 0.6
    assert np.mean([result["confidence"] for result in model.classify(curves_of({"egg": 20}, 1))]) < 0.65


def test_one_example_a_label_is_enough_though_nothing_can_be_left_out():
    model = trained(curves_of({"trefoil": 1, "peanut": 1, "star": 1}, 0))
    assert model.report["cross_validation"] is None
    assert accuracy(model, {"trefoil": 3, "peanut": 3, "star": 3}) == 1


def test_rare_labels_are_not_drowned():
    model = trained(curves_of({"egg": 60, "peanut": 2, "trefoil": 1}, 0))
    assert model.report["cross_validation"]["curves"] == 62
    assert accuracy(model, {"egg": 5, "peanut": 5, "trefoil": 5}) == 1


@pytest.mark.parametrize(("count", "label"), [(1, "egg"), (10, "egg"), (10, None)])
def test_one_label_or_none_still_tells_usual_curves_from_unusual(count, label):
    model = trained([replace(curve, label=label) for curve in curves_of({"egg": count}, 0)])
    usual, strange = model.classify(curves_of({"egg": 1, "cog": 1}, 1))
    assert (usual["label"], usual["confidence"]) == (label, 1)
    assert usual["probabilities"] == ({label: 1} if label else {})
    assert (usual["unusual"], strange["unusual"]) == (False, True)


def test_identical_curves_train():
    [curve] = curves_of({"egg": 1}, 0)
    model = trained([replace(curve, label=label) for label in "aabb"])
    assert model.classify([curve])[0]["confidence"] == pytest.approx(0.5, abs=0.2)


def test_a_large_training_set_gets_fewer_copies_and_still_names_coarse_curves(monkeypatch):
    monkeypatch.setattr(heads, "MANY_CURVES", 5)
    counts = {"trefoil": 4, "peanut": 4, "star": 4}
    test = [replace(curve, points=as_pairs(curve.z[::8])) for curve in curves_of(counts, 1)]
    assert [r["label"] for r in trained(curves_of(counts, 0)).classify(test)] == [curve.label for curve in test]


def test_fitting_repeats_exactly_and_its_progress_never_falls():
    curves, fractions = curves_of({"trefoil": 3, "peanut": 3}, 0), []
    model = trained(curves)
    with threadpool_limits(1):  # As in training. More threads round differently.
        again, _ = fit_classifier(model.label_models, curves, "auto", lambda fraction, *_: fractions.append(fraction))
    assert again.to_document() == model.classifier.to_document()
    assert fractions == sorted(fractions)
