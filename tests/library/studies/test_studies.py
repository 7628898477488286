from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import shapegram
from shapegram import AssumptionWarning, InputError, ShapeSpace, analyse, example_curves
from tests.library.models.test_damage import bitten, fragment, region
from tests.library.studies.samples import pebble, pebbles

HOSTILE = "=<b>&"


@pytest.fixture(scope="module")
def kinds():
    return [
        replace(curve, data={"age": at % 7, "plot": at % 3})
        for at, curve in enumerate(
            pebbles(15, 1, label="a", scale=2)
            + pebbles(15, 2, label="b", scale=2, noise=0.025)
            + pebbles(15, 3, label=HOSTILE, scale=2, bulge=0.25)
        )
    ]


@pytest.fixture(scope="module")
def study(kinds):
    return analyse(kinds, terms=["label", "age"])


def points_of(study):
    return np.array([each["points"] for each in study["specimens"]])


def test_the_real_difference_is_found_and_located_and_no_other(study):
    label, age = study["tests"]
    assert (label["p"], label["df"], age["df"], age["p"] > 0.05) == (0.001, 2, 1, True)
    assert [(pair["levels"], pair["p"] < 0.05) for pair in label["pairs"]] == [
        ([HOSTILE, "a"], True),
        ([HOSTILE, "b"], True),
        (["a", "b"], False),
    ]
    assert [pair["disparity_p"] < 0.05 for pair in label["pairs"]] == [False, True, True]
    bulged, plain = (np.array(level["mean"]) @ [1, 1j] for level in label["levels"][:2])
    assert label["along"]["p"][(abs(bulged) - abs(plain)).argmax()] == 0.001


def test_the_figures_follow_from_the_aligned_points(study):
    x = points_of(study).reshape(45, -1)
    assert np.linalg.norm(x, axis=1) == pytest.approx(1)
    x -= x.mean(axis=0)
    between = 15 * (x.reshape(3, 15, -1).mean(axis=1) ** 2).sum()
    assert study["tests"][0]["r2"] == pytest.approx(between / (x**2).sum())
    assert study["residual"]["ss"] + sum(test["ss"] for test in study["tests"]) == pytest.approx((x**2).sum())
    squares = np.linalg.svd(x, compute_uv=False) ** 2
    assert [each["share"] for each in study["components"]] == pytest.approx(squares[:30] / squares.sum(), abs=1e-6)


def test_labels_do_not_reach_the_points(kinds, study):
    tossed = analyse(kinds, np.arange(45) % 2)
    assert np.array_equal(points_of(tossed), points_of(study))
    assert tossed["tests"][0]["p"] > 0.05


@pytest.mark.parametrize("closed", [True, False])
def test_one_shape_however_placed_has_one_set_of_points(closed):
    z = pebbles(1)[0].z[: None if closed else 60]
    copies = [np.roll(z, 11 * k * closed)[:: (-1) ** k] * k * np.exp(1j * k) + k for k in range(1, 7)]
    study = analyse([shapegram.Curve(each, closed, scale=0.5) for each in copies])
    assert np.ptp(points_of(study), axis=0).max() < 1e-6
    sizes = np.array([each["size"] for each in study["specimens"]])
    assert sizes / sizes[0] == pytest.approx(np.arange(1, 7))
    assert sizes[0] == pytest.approx(0.5 * z.std() * 128**0.5, rel=0.06)


def test_landmarks_are_obeyed_even_against_the_outline():
    leaves = example_curves(4).where(label="oak")
    swapped = {"base": leaves[0].landmarks["tip"], "tip": leaves[0].landmarks["base"]}
    curves = [*leaves, replace(leaves[0], landmarks=swapped), replace(leaves[1], landmarks={})]
    with pytest.warns(AssumptionWarning, match="estimated"):
        study = analyse(curves)
    base, tip = (int(study["landmarks"][name]) for name in ("base", "tip"))
    z = points_of(study) @ [1, 1j] * np.array([each["size"] for each in study["specimens"]])[:, None]
    lengths = [np.hypot(*np.subtract(*leaf.landmarks.values())) for leaf in leaves]
    assert abs(z[:4, tip] - z[:4, base]) == pytest.approx(lengths, rel=1e-5)
    assert abs(z[4] - z[0]).mean() > 10 * abs(z[5] - z[1]).mean()


def test_mirror_images_are_turned_over_and_marked():
    curves = pebbles(12)
    curves[3] = replace(curves[3], points=curves[3].points * [1, -1])
    with pytest.warns(AssumptionWarning, match="mirror"):
        assert np.flatnonzero([each["mirrored"] for each in analyse(curves)["specimens"]]).tolist() == [3]
    assert not any(each["mirrored"] for each in analyse(curves, mirror="no", restore=False)["specimens"])


@pytest.mark.parametrize("tie", ["group", "copy"])
def test_repeats_of_few_specimens_are_no_evidence(tie):
    rng, originals = np.random.default_rng(0), [replace(c, label=at % 2) for at, c in enumerate(pebbles(6))]
    again = [replace(c, points=c.points + rng.normal(), group=at % 6) for at, c in enumerate(originals * 8)]
    (test,) = analyse(again if tie == "group" else originals * 8)["tests"]
    assert (test["permuted"], test["units"], test["f_df"]) == ("groups", 6, [1, 4])
    assert test["p"] > 0.05


def test_size_explains_what_it_causes_and_leaves_the_label_nothing():
    rng = np.random.default_rng(0)
    curves = [pebble(rng, 0.3 * np.log(s), size=s, scale=1, label=s > 2) for s in np.linspace(1, 3, 40).tolist()]
    curves[0] = replace(curves[0], scale=None)
    with pytest.warns(AssumptionWarning, match="left out of the tests"):
        study = analyse(curves, terms=["size", "label"])
    assert [test["p"] < 0.05 for test in study["tests"]] == [True, False]
    assert (study["specimens"][0]["tested"], study["residual"]["df"]) == (False, 36)


def test_numbers_that_are_codes(kinds):
    (test,) = analyse(kinds, terms=["plot"], factors=["plot"])["tests"]
    assert [(level["level"], level["count"]) for level in test["levels"]] == [("0", 15), ("1", 15), ("2", 15)]


def test_bad_requests_name_their_cause(kinds):
    mixed = [replace(kinds[0], data={"age": "old"}), *kinds[1:]]
    for curves, options, cause in [
        (kinds, {"terms": ["sex"]}, "key of data: age, plot"),
        (kinds, {"terms": ["age", "age"]}, "twice"),
        (kinds, {"factors": ["age"]}, "one of the terms"),
        (kinds[:15], {"terms": ["label"]}, "does not vary"),
        (mixed, {"terms": ["age"]}, "both numbers and text, such as 'old'"),
        (kinds[:2], {}, "at least 3"),
        ([*kinds[:3], replace(kinds[3], closed=False)], {}, "curve 4 is open"),
    ]:
        with pytest.raises(InputError, match=cause):
            analyse(curves, **options)


def test_clusters_are_the_kinds_and_one_kind_is_one_cluster():
    study = analyse([leaf.points for leaf in example_curves(10)])
    members = np.reshape([each["cluster"] for each in study["specimens"]], (4, 10))
    assert (sorted(members[:, 0]), np.ptp(members, axis=1).max()) == ([1, 2, 3, 4], 0)
    assert [members.flat[each["typical"]] for each in study["clusters"]] == [1, 2, 3, 4]
    assert [len(analyse(pebbles(60, seed))["clusters"]) for seed in range(3)] == [1, 1, 1]


@pytest.mark.parametrize("damage", [bitten, fragment])
def test_a_broken_specimen_takes_part_as_restored(damage):
    leaves = [replace(leaf, landmarks={}) for leaf in example_curves(14).where(label="linden")]
    with pytest.warns(AssumptionWarning, match="linden-1: restored"):
        study = analyse([broken := damage(leaves[0]), *leaves[1:]])
    first = study["specimens"][0]
    assert [each["restored"] for each in study["specimens"]] == [True] + [False] * 13
    assert first["missing"] == pytest.approx(1 - region(broken.points).area / region(leaves[0].points).area, abs=0.05)
    assert first["size"] == pytest.approx(analyse(leaves)["specimens"][0]["size"], rel=0.05)


def test_every_file_holds_the_study(study, tmp_path):
    assert len(study.save_all(tmp_path)) == 10
    for name in "points.tps", "points.csv":
        curves = shapegram.read(tmp_path / name)
        assert np.array_equal([curve.points for curve in curves], points_of(study))
        assert (curves[-1].label, curves[-1].scale) == (HOSTILE, study["specimens"][-1]["size"])
    scores = pd.read_csv(tmp_path / "scores.csv")
    assert scores["PC2"].tolist() == pytest.approx([each["scores"][1] for each in study["specimens"]])
    assert not scores["label"].str.startswith("=").any()
    assert pd.read_csv(tmp_path / "tests.csv")["term"].tolist() == ["label", "age", "Residuals"]
    for name in "morphospace", "means", "covariate":
        assert HOSTILE in [text.text for text in ElementTree.parse(tmp_path / f"{name}.svg").findall(".//{*}text")]
    dots = ElementTree.parse(tmp_path / "means.svg").findall(".//{*}circle")
    assert len(dots) == sum(p <= 0.05 for p in study["tests"][0]["along"]["p"])


def test_a_figure_with_nothing_to_show_says_why(tmp_path):
    with pytest.raises(InputError, match="no covariate"):
        analyse(pebbles(5)).save(tmp_path / "plot.svg", "covariate")


def test_the_estimator_gives_the_same_space_and_inverts_it(kinds, study):
    space = ShapeSpace()
    scores = space.fit_transform([curve.points for curve in kinds])
    assert scores[:, :30] == pytest.approx(np.array([each["scores"] for each in study["specimens"]]), abs=1e-7)
    assert space.transform(kinds[5:9]) == pytest.approx(scores[5:9])
    assert space.inverse_transform(scores) == pytest.approx(points_of(study), abs=1e-6)
    pipeline = make_pipeline(ShapeSpace(8), LinearDiscriminantAnalysis())
    assert cross_val_score(pipeline, kinds, [curve.label == HOSTILE for curve in kinds], cv=2).mean() > 0.95
