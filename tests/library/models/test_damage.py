from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
import shapely

from shapegram import Curve, example_curves, train
from tests.library.classification.shapes import curves_of


def region(points):
    return shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)


def without(leaf, lost):
    left = max(shapely.get_parts(region(leaf.points).difference(lost)), key=lambda piece: piece.area)
    return replace(leaf, points=np.array(left.exterior.segmentize(2).coords)[:-1], landmarks={})


def bitten(leaf):
    return without(leaf, shapely.Point(leaf.points[65]).buffer(0.3 * np.ptp(leaf.points[:, 0])))


def snapped(leaf):
    """The tip is gone."""
    return without(leaf, shapely.box(-999, -999, 999, 0.33 * np.ptp(leaf.points[:, 1])))


def fragment(leaf):
    return replace(leaf, points=leaf.points[20:170], closed=False, landmarks={})


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("damage", [bitten, snapped, fragment])
def test_a_broken_leaf_is_named_and_restored(leaves, unseen, damage, step):
    broken = [replace(curve, points=curve.points[::step]) for curve in map(damage, unseen)]
    parses, overlaps, errors = leaves.parse(broken), [], []
    for leaf, curve, parse, result in zip(unseen, broken, parses, leaves.classify(broken), strict=True):
        whole, found = region(leaf.points), region(parse["restored"])
        assert (result["label"], result["missing"]) == (parse["label"], parse["missing"])
        assert parse["label"] == leaf.label
        overlaps.append(whole.intersection(found).area / whole.union(found).area)
        errors.append(abs(parse["missing"] - 1 + region(curve.points).area / whole.area))
        assert shapely.distance(found.boundary, shapely.points(curve.points)).min() < 1e-3
    assert np.mean(overlaps) > 0.92
    assert np.mean(errors) < 0.04


def test_the_break_is_located_and_what_lay_beyond_it_is_marked(leaves, unseen):
    leaf = unseen[0]
    curve = snapped(leaf)
    (parse,) = leaves.parse(curve)
    ((start, end),) = (gap.values() for gap in parse["damage"])
    on_break = np.flatnonzero(np.isclose(curve.points[:, 1], curve.points[:, 1].min()))
    assert len(set(np.roll(range(len(curve.points)), -start)[: (end - start) % len(curve.points)]) ^ set(on_break)) < 6
    assert parse["estimated"]["landmarks"] == ["tip"]
    assert parse["landmarks"]["tip"] == pytest.approx(leaf.landmarks["tip"], abs=15)
    lost = np.array(parse["points"])[:, 1] < curve.points[:, 1].min() - 3
    assert set(np.flatnonzero(lost)) <= set(parse["estimated"]["points"])
    heights, is_uncertain = np.array(parse["restored"])[:, 1], np.array(parse["uncertainty"]) > 0
    assert heights[is_uncertain].max() - 3 < curve.points[:, 1].min() <= heights[~is_uncertain].min() + 1e-3
    assert any("missing" in words for words in ElementTree.fromstring(parse._repr_svg_()).itertext())


def test_whole_leaves_with_their_sinuses_are_left_alone(leaves):
    for parse in leaves.parse(example_curves(6, seed=7)):
        assert (parse["missing"], parse["restored"], parse["damage"]) == (0, None, [])


def test_a_whole_shape_of_an_unknown_kind_is_unusual_and_not_damaged(leaves):
    square = Curve([[0, 0], [1, 0], [1, 1], [0, 1]])
    results = leaves.classify([square, *curves_of({"star": 2, "cog": 2, "trefoil": 2, "peanut": 2}, 0)])
    assert [(result["unusual"], result["missing"]) for result in results] == [(True, 0)] * 9


def test_a_broken_leaf_is_still_unusual_to_an_inspector(leaves, unseen):
    assert all(result["unusual"] for result in leaves.classify([bitten(leaf) for leaf in unseen]))


def test_a_limb_that_has_moved_is_not_lost():
    def waving(angle):
        arm = shapely.LineString([(0, 0), (260 * np.cos(angle), 260 * np.sin(angle))]).buffer(28)
        body = shapely.union_all([arm, shapely.box(-80, -90, 80, 260), shapely.Point(0, -120).buffer(45)])
        return Curve(body.exterior.segmentize(4).coords[:-1])

    parses = train(waving(0.9)).parse([waving(angle) for angle in (0.4, 0, -0.4)])
    assert [parse["missing"] for parse in parses] == [0, 0, 0]


def test_an_open_curve_that_goes_all_the_way_round_lacks_nothing(leaves, unseen):
    assert max(parse["missing"] for parse in leaves.parse([replace(c, closed=False) for c in unseen])) < 0.01


def test_a_model_of_one_label_restores_too():
    oaks = example_curves(8)[16:24]
    (parse,) = train(oaks[1:]).parse(snapped(oaks[0]))
    assert parse["missing"] == pytest.approx(
        1 - region(snapped(oaks[0]).points).area / region(oaks[0].points).area, abs=0.08
    )


def test_broken_examples_are_reported_and_not_learned_as_shape():
    lindens = example_curves(14)[:14]
    model = train([*lindens[:10], bitten(lindens[10]), snapped(lindens[11])])
    assert [entry["name"] for entry in model.report["damaged"]] == ["linden-11", "linden-12"]
    assert min(parse["missing"] for parse in model.parse([bitten(lindens[12]), snapped(lindens[13])])) > 0.05
    assert train(lindens).report["damaged"] == []
