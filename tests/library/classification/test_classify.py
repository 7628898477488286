from dataclasses import replace

import numpy as np
import orjson
import pytest

from shapegram.classification.classifier import Classifier
from shapegram.documents import packed
from shapegram.errors import InputError
from shapegram.examples.hand_built import figure, hand
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.grammar.rules import mixture
from shapegram.kernels.rings import resample
from shapegram.models.shape_model import model_of
from shapegram.models.training import train
from shapegram.shapes.label_model import LabelModel
from tests.library.classification.shapes import curves_of

KINDS = "trefoil", "peanut", "left", "egg", "toothed egg"
TEST = curves_of(dict.fromkeys(KINDS, 6), seed=1)


@pytest.fixture(scope="module")
def model():
    return train(curves_of(dict.fromkeys(KINDS, 8), seed=0))


def changed(curves, change):
    return [replace(curve, points=as_pairs(change(curve.z))) for curve in curves]


def column(results, key):
    return [result[key] for result in results]


def labels(curves):
    return [curve.label for curve in curves]


def test_new_curves_get_their_labels_even_when_only_a_fine_margin_differs(model):
    results = model.classify(TEST)
    assert column(results, "label") == labels(TEST)
    assert column(results, "name") == [curve.name for curve in TEST]
    for result in results:
        assert sum(result["probabilities"].values()) == pytest.approx(1)
        assert result["confidence"] == result["probabilities"][result["label"]] > 0.8


def test_best_labels_agrees_with_classify(model):
    curves = TEST + curves_of({"star": 5, "cog": 5}, seed=2)
    named = column(model.parse(curves), "label")
    assert named == column(model.classify(curves), "label")


def test_a_moved_curve_gets_the_same_answer(model):
    moved = changed(TEST, lambda z: np.repeat(np.roll(z[::-1], 41), 2) * (30 - 70j) + 1000)
    for before, after in zip(model.classify(TEST), model.classify(moved), strict=True):
        assert after["probabilities"] == pytest.approx(before["probabilities"], abs=1e-4)
        assert after["typicality"] == pytest.approx(before["typicality"], abs=1e-2)


@pytest.mark.parametrize("coarsen", [lambda z: resample(z, 40, True), lambda z: (resample(z, 400, True) * 40).round()])
def test_coarser_curves_keep_their_labels(model, coarsen):
    curves = [curve for curve in TEST if "egg" not in curve.label]
    assert column(model.classify(changed(curves, coarsen)), "label") == labels(curves)


def test_a_mirror_image_keeps_its_label_and_is_reported(model):
    curves = [curve for curve in TEST if curve.label == "left"]
    results = model.classify(curves + changed(curves, np.conj))
    assert not model.classifier.handed
    assert set(column(results, "label")) == {"left"}
    assert column(results, "mirrored") == [False] * 6 + [True] * 6


def test_curves_of_a_label_that_was_left_out_are_unusual(model):
    assert all(column(model.classify(curves_of({"star": 5, "cog": 5}, seed=2)), "unusual"))
    known = model.classify(TEST)
    assert np.mean(column(known, "unusual")) <= 0.1
    assert 0.25 < np.mean(column(known, "typicality")) < 0.75


def test_only_labels_in_doubt_are_parsed(model, monkeypatch):
    parsed, score = [], LabelModel.score
    monkeypatch.setattr(LabelModel, "score", lambda label, outline: parsed.append(label.name) or score(label, outline))
    model.classify(TEST[:1])
    assert parsed == ["trefoil"]


@pytest.mark.parametrize(
    "points", [[[0, 0], [1, 0], [2, 0]], [[0, 0], [1, 0], [0, 1e-9]], [[0, 0], [1, 1], [1, 0], [0, 1]]]
)
def test_degenerate_curves_are_answered_and_unusual(model, points):
    [result] = model.classify([Curve(points)])
    assert sum(result["probabilities"].values()) == pytest.approx(1)
    assert result["unusual"]


def test_an_open_curve_is_a_fragment_to_a_model_of_closed_ones(model):
    [result] = model.classify([replace(TEST[0], points=TEST[0].points[: -len(TEST[0].points) // 4], closed=False)])
    assert (result["label"], result["missing"] > 0) == (TEST[0].label, True)


def test_a_stored_classifier_gives_the_same_answers(model):
    stored = Classifier.from_document(orjson.loads(orjson.dumps(model.classifier.to_document())))
    assert replace(model, classifier=stored).classify(TEST) == model.classify(TEST)


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("words", lambda classifier: packed(classifier.codebook.words[1:])),
        ("words", lambda classifier: packed(classifier.codebook.words * 1e9)),
        ("mean", lambda classifier: packed(classifier.scaling.mean * np.nan)),
        ("spread", lambda classifier: packed(classifier.scaling.spread * 0)),
        ("owners", lambda classifier: packed(classifier.typicality_model.owners * 0, np.int32)),
        ("reference", lambda classifier: packed(np.empty(0))),
        ("gate", lambda classifier: {}),
    ],
)
def test_a_spoiled_document_is_refused_by_field(model, name, spoil):
    document = model.classifier.to_document()
    document["arrays"][name] = spoil(model.classifier)
    with pytest.raises(InputError, match=f"classifier.arrays.{name}"):
        Classifier.from_document(document)


def test_a_document_of_another_version_is_refused(model):
    with pytest.raises(InputError, match=r"classifier\.version"):
        Classifier.from_document(model.classifier.to_document() | {"version": 2})


def test_hand_built_grammars_classify_by_their_likelihoods():
    grammars = [replace(hand(), labels=("hand",)), replace(figure(), labels=("figure",))]
    model = model_of(mixture(grammars, [1, 1], ["hand/", "figure/"]))
    curves = model.sample(12, seed=0)
    results = model.classify(curves)
    assert column(results, "label") == labels(curves)
    assert np.mean(column(results, "unusual")) < 0.2
    assert model.classify(curves_of({"cog": 1}, seed=0))[0]["unusual"]


def test_hand_built_grammars_that_agree_are_told_apart_by_their_starting_probabilities():
    twins = [replace(hand(), labels=(name,)) for name in "ab"]
    model = model_of(mixture(twins, [1, 3], ["a/", "b/"]))
    assert model.classify(model.sample(1, seed=0))[0]["probabilities"] == pytest.approx({"a": 0.25, "b": 0.75})


def test_open_curves_are_named_from_either_end():
    counts = dict.fromkeys(["trefoil", "peanut", "star"], 4)
    model, test = (
        train(curves_of(counts, 0, closed=False), rounds=2),
        curves_of(counts, 1, closed=False),
    )
    results = model.classify(test)
    assert column(results, "label") == labels(test)
    assert column(model.classify(changed(test, np.flip)), "confidence") == pytest.approx(column(results, "confidence"))
    assert model.classify([Curve([[0, 0], [1, 0]], closed=False)])[0]["unusual"]
