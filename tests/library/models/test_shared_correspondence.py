import csv
import io
from dataclasses import replace

import numpy as np
import shapely

from shapegram import Curve, example_curves, train
from shapegram.geometry.procrustes import aligned, mean_shape
from shapegram.io.writing import stream_parses


def explained(parses):
    """The share of the Procrustes variance that lies between the given labels."""
    shapes = np.array([parse["points"] for parse in parses]) @ [1, 1j]
    shapes, is_first = aligned(shapes, mean_shape(shapes)), np.array([parse["given_label"] == "A" for parse in parses])
    return 1 - (shapes[is_first].var(axis=0) + shapes[~is_first].var(axis=0)).sum() / 2 / shapes.var(axis=0).sum()


def test_labels_given_by_coin_toss_explain_no_more_than_chance():
    oaks = [replace(leaf, label="AB"[at % 2], landmarks={}) for at, leaf in enumerate(example_curves(20)[40:60])]
    model = train(oaks)
    parses = model.parse(oaks)
    assert {parse["correspondence"] for parse in parses} == {"A + B"}
    assert explained(parses) < 3 / 19
    for label in "AB":
        assert [parse["points"] for parse in model.parse(oaks, label=label)] == [parse["points"] for parse in parses]


def test_a_landmark_on_one_label_reaches_the_labels_like_it():
    marked, *others = example_curves(6)[12:18]
    bare = [replace(leaf, label="AB"[at % 2], landmarks={}) for at, leaf in enumerate(others)]
    (parse,) = train([replace(marked, label="A"), *bare[:4]]).parse(bare[4], label="B")
    assert np.hypot(*np.subtract(parse["landmarks"]["tip"], others[4].landmarks["tip"])) < 0.03 * np.ptp(
        others[4].points
    )


def test_unlike_labels_keep_their_own_and_the_export_says_so():
    leaves = example_curves(2).where(label=["maple", "willow"])
    rows = csv.DictReader(io.StringIO("".join(stream_parses(train(leaves).parse(leaves), "csv"))))
    assert {(row["label"], row["correspondence"]) for row in rows} == {("maple", "maple"), ("willow", "willow")}


def test_a_landmark_follows_a_limb_that_has_moved(monkeypatch):
    def waving(angle):
        tips = [(side * (70 + 230 * np.cos(angle)), 230 * np.sin(angle)) for side in (1, -1)]
        arms = [shapely.LineString([(np.sign(x) * 70, 0), (x, y)]).buffer(20, cap_style="flat") for x, y in tips]
        legs = shapely.box(-70, -30, 70, 480).difference(shapely.box(-15, 260, 15, 500))
        body = shapely.union_all([*arms, legs, shapely.box(-25, -110, 25, 0), shapely.box(-90, -30, 90, 30)])
        return Curve(body.exterior.segmentize(4).coords[:-1], landmarks=dict(zip("ab", tips, strict=True)))

    model, poses = train(waving(1.2)), [waving(angle) for angle in (0.3, -0.3, -0.9)]

    def errors():
        parses = model.parse([replace(pose, landmarks={}) for pose in poses])
        found, true = [parse["landmarks"]["a"] for parse in parses], [pose.landmarks["a"] for pose in poses]
        return np.hypot(*np.subtract(found, true).T)

    jointed = errors()
    monkeypatch.setattr("shapegram.shapes.elastic.RIGID", np.inf)
    assert jointed[0] < 25
    assert jointed.mean() < 0.7 * errors().mean()
