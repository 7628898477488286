from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.stats import binomtest

from shapegram import train
from shapegram.classification.report import accuracy_interval
from shapegram.classification.scale_bands import digitising_warnings, scale_bands
from shapegram.classification.training_set import TrainingSet
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.kernels.rings import resample
from shapegram.shapes.folds import dealt
from tests.library.classification.shapes import CIRCLE, RADII, TURN, curves_of


def sites(count, each, seed):
    """One population, in which the curves of a site are alike. Sites are labelled in turn, and listed mixed."""
    rng = np.random.default_rng(seed)

    def waves(size):
        return rng.normal(0, size, 6) @ np.cos(np.outer(range(2, 8), TURN) + rng.uniform(0, 7, (6, 1)))

    own = [waves(0.03) for _ in range(count)]
    return [
        Curve((RADII["egg"] + own[site] + waves(0.004)) * CIRCLE, label="AB"[site % 2], group=site)
        for _ in range(each)
        for site in range(count)
    ]


def warned(report):
    return [warning["name"] for warning in report["warnings"]]


def test_with_no_signal_the_probabilities_are_the_labels_shares_and_nothing_is_a_mislabel():
    curves = [replace(c, label="a" if at % 6 else "b") for at, c in enumerate(curves_of({"egg": 36}, 0))]
    model = train(curves, rounds=2)
    unseen = curves_of({"egg": 8}, 1)
    unseen.append(replace(unseen[0], points=unseen[0].points[:200], closed=False))
    assert [r["probabilities"]["a"] for r in model.classify(unseen)] == pytest.approx([5 / 6] * 9, abs=0.03)
    assert (model.report["mislabels"], model.report["warnings"]) == ([], [])
    assert model.report["cross_validation"]["chance"] == pytest.approx(5 / 6)


def test_sites_that_are_labelled_at_random_are_reported_as_chance():
    curves = sites(12, 4, seed=0)
    model = train(curves, rounds=2)
    checked = model.report["cross_validation"]
    assert checked["groups"] == 12
    assert checked["interval"][0] < checked["chance"] == 0.5
    assert len(checked["wrong"]) == round(48 * (1 - checked["accuracy"])) > 0
    assert all(curves[entry["index"]].label == entry["label"] != entry["predicted"] for entry in checked["wrong"])
    assert max(result["confidence"] for result in model.classify(sites(10, 1, seed=1))) < 0.6
    assert train([replace(c, group=None) for c in curves], rounds=2).report["cross_validation"]["accuracy"] > 0.9


def test_groups_and_copies_however_placed_are_left_out_together():
    a, b, c, d = (replace(curve, group=group) for curve, group in zip(curves_of({"egg": 4}, 0), "xxyz", strict=True))
    moved = replace(c, points=as_pairs(np.roll(c.z[::-1], 17).conj() * (2 + 1j) + 5), group=None)
    assert TrainingSet.of([a, c, b, moved, d], np.zeros(5, int)).folds.tolist() == [0, 1, 0, 1, 2]
    assert dealt(np.array([0, 1, 0, 1, 2, 2]), 3) == [[0, 2], [1, 3], [4, 5]]


def test_labels_of_one_group_each_claim_no_accuracy_but_one_group_of_all_is_no_group():
    curves = curves_of({"trefoil": 3, "star": 3}, 0)
    model = train([replace(curve, group=curve.label) for curve in curves], rounds=2)
    assert (model.report["cross_validation"], warned(model.report)) == (None, ["groups"])
    assert [result["label"] for result in model.classify(curves_of({"trefoil": 1, "star": 1}, 1))] == [
        "trefoil",
        "star",
    ]
    assert train([replace(c, group="tray") for c in curves], rounds=2).report["cross_validation"]["curves"] == 6


def test_the_interval_is_wilsons_and_copies_do_not_narrow_it():
    right = np.arange(400) % 5 > 0
    wilson = binomtest(320, 400).proportion_ci(method="wilson")
    assert accuracy_interval(right, np.arange(400)) == pytest.approx(list(wilson), abs=5e-4)
    assert accuracy_interval(right.repeat(5), np.arange(400).repeat(5)) == pytest.approx(list(wilson), abs=5e-4)


def rough(counts):
    rng = np.random.default_rng(0)
    return [replace(c, points=c.points * (1 + rng.normal(0, 0.01, (300, 1)))) for c in curves_of(counts, 0)]


def halved(curves, change):
    return [replace(c, label="AB"[at % 2], points=change(c) if at % 2 else c.points) for at, c in enumerate(curves)]


def bands_of(curves):
    return scale_bands(TrainingSet.of(curves, np.unique([c.label for c in curves], return_inverse=True)[1]), False)


def test_the_report_warns_when_half_of_a_population_was_smoothed():
    report = train(halved(rough({"egg": 30}), lambda c: gaussian_filter1d(c.points, 2, 0, mode="wrap"))).report
    assert warned(report) == ["digitising"]
    assert report["scales"]["margin"]["accuracy"] == 1
    assert report["scales"]["form"]["interval"][0] < 0.5


def test_fewer_points_are_warned_of_but_not_real_differences_nor_none():
    assert digitising_warnings(bands_of(halved(rough({"egg": 40}), lambda c: resample(c.z, 50, True))))
    assert not digitising_warnings(bands_of(halved(rough({"egg": 40}), lambda c: c.points)))
    real = bands_of(rough({"egg": 20, "peanut": 20}))
    assert (real["form"]["accuracy"], digitising_warnings(real)) == (1, [])
