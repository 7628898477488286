from dataclasses import replace

import numpy as np
import pytest

from shapegram.errors import InputError
from shapegram.examples.hand_built import hand
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.kernels.rings import resample
from shapegram.models.shape_model import model_of
from shapegram.models.training import train
from tests.library.made_up import blob, in_mirror, moved, wave


def complex_points(pairs):
    return np.array(list(pairs)) @ [1, 1j]


def check_tiling(tree, count):
    """Each part's children run forward, end to end, over the part. Gives its length."""
    children = tree["children"]
    if not children:
        return (tree["end"] - tree["start"]) % count
    assert [tree["start"], *(c["end"] for c in children)] == [*(c["start"] for c in children), tree["end"]]
    return sum(check_tiling(child, count) for child in children)


@pytest.mark.parametrize("change", [lambda c: c, in_mirror, lambda c: replace(c, points=c.points[::-1])])
def test_the_tree_and_the_parts_tile_the_callers_points(leaves, unseen, change):
    for curve, found in zip(unseen, leaves.parse([change(curve) for curve in unseen]), strict=True):
        count = len(curve.points)
        assert (found["name"], found["label"]) == (curve.name, curve.label)
        assert check_tiling(found["tree"], count) == count
        start, parts = found["parts"][0]["start"], [part | {"children": []} for part in found["parts"]]
        assert check_tiling({"start": start, "end": start, "children": parts}, count) == count


@pytest.mark.parametrize("make", [blob, wave])
def test_moving_a_curve_moves_the_answer_with_it(make):
    rng = np.random.default_rng(0)
    marked = make(rng)
    model, curve = train([replace(marked, landmarks={"a": tuple(marked.points[30])}), make(rng)]), make(rng)
    other, turn, shift = moved(curve, rng)
    first, second = model.parse([curve, other])
    assert second["log_likelihood"] == pytest.approx(first["log_likelihood"], abs=0.02)
    for key, pick in ("points", list), ("landmarks", dict.values):
        moved_back = (complex_points(pick(second[key])) - shift) / turn
        np.testing.assert_allclose(moved_back, complex_points(pick(first[key])), atol=0.01)
    assert abs(complex(*first["landmarks"]["a"]) - curve.z[30]) < 3
    if not curve.closed:
        assert (second["tree"]["start"], check_tiling(second["tree"], 1000)) == (
            0,
            pytest.approx(len(other.z) - 1, abs=1),
        )


def test_landmarks_and_points_land_on_the_same_places(leaves, unseen):
    tips = {}
    for curve, found in zip(unseen, leaves.parse([curve.points for curve in unseen], points=50), strict=True):
        for name, place in curve.landmarks.items():
            assert np.hypot(*np.subtract(found["landmarks"][name], place)) < 0.05 * np.ptp(curve.points)
        assert len(found["points"]) == 50
        tips.setdefault(curve.label, []).append(
            abs(complex_points(found["points"]) - complex(*curve.landmarks["tip"])).argmin()
        )
    assert all(abs((np.array(own) - own[0] + 25) % 50 - 25).max() <= 1 for own in tips.values())


def test_the_least_typical_part_is_where_the_damage_is():
    rng = np.random.default_rng(0)
    model, z = train([blob(rng) for _ in range(12)]), blob(rng).z.copy()
    whole = model.parse([Curve(as_pairs(z))])[0]["parts"]
    z[96:104] *= 0.75
    worst = min(model.parse([Curve(as_pairs(z))])[0]["parts"], key=lambda part: part["typicality"])
    assert worst["typicality"] < 0.01 < min(part["typicality"] for part in whole)
    assert worst["start"] <= 104
    assert worst["end"] >= 96


def test_pruning_leaves_the_answer_as_it_is(leaves, unseen):
    for fast, exact in zip(leaves.parse(unseen), leaves.parse(unseen, banded=False), strict=True):
        assert fast["log_likelihood"] == pytest.approx(exact["log_likelihood"], abs=0.5)


def test_a_long_trace_is_parsed_at_its_full_detail(leaves, unseen):
    curve = replace(unseen[0], points=as_pairs(resample(unseen[0].z, 50_000, True)))
    coarse, full = (leaves.parse([curve], resolution=r, flexibility=f)[0] for r, f in [(64, None), (50_000, 8)])
    assert check_tiling(full["tree"], 50_000) == 50_000
    assert full["log_likelihood"] > 100 * coarse["log_likelihood"]
    assert abs(complex_points(full["landmarks"].values()) - complex_points(coarse["landmarks"].values())).max() < 5


def test_a_hand_built_grammar_parses_its_samples():
    model = model_of(hand())
    samples = model.sample(4, seed=3)
    found = model.parse([*samples, blob(np.random.default_rng(0))])
    assert all(
        check_tiling(own["tree"], len(c.points)) == len(c.points) for own, c in zip(found, samples, strict=False)
    )
    assert {len(own["points"]) for own in found} == {64}


def test_a_wrong_kind_of_curve_or_label_is_named(leaves, unseen):
    with pytest.raises(InputError, match="'linden-1' is closed"):
        train([wave(np.random.default_rng(0))], rounds=0).parse(unseen)
    with pytest.raises(InputError, match="no label 'fern'"):
        leaves.parse(unseen, label="fern")
