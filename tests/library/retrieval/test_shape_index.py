import csv
from dataclasses import replace

import numpy as np
import pytest

import shapegram
from shapegram import Curve, ShapeIndex
from shapegram.retrieval.diffusion import shrinkage

LEAVES = shapegram.example_curves(6)
FRESH = shapegram.example_curves(2, seed=3)


@pytest.fixture(scope="module")
def index():
    return ShapeIndex(LEAVES)


def column(answer, key):
    return [neighbour[key] for neighbour in answer["neighbours"]]


def test_a_curve_finds_itself_and_then_its_kind(index):
    for leaf, answer in zip(LEAVES, index.neighbours([leaf.points for leaf in LEAVES], count=6), strict=True):
        assert (column(answer, "name")[0], column(answer, "distance")[0]) == (leaf.name, 0)
        assert column(answer, "label") == [leaf.label] * 6
        assert column(answer, "distance") == sorted(column(answer, "distance"))


def test_pose_size_start_direction_and_mirroring_do_not_count(index):
    moved = np.roll(LEAVES[7].z.conj() * 30 * np.exp(1j) + 500, 41)[::-1]
    (answer,) = index.neighbours(Curve(moved))
    assert column(answer, "name")[0] == LEAVES[7].name
    assert column(answer, "direct_distance")[0] < 0.1 * column(answer, "direct_distance")[1]


def test_degrees_are_flattened(index):
    x, y = (LEAVES[3].points - LEAVES[3].points.mean(axis=0)).T / np.ptp(LEAVES[3].points) / 10
    (answer,) = index.neighbours(Curve(np.c_[x / np.cos(np.radians(y + 70)), y + 70], axes="degrees"))
    assert column(answer, "name")[0] == LEAVES[3].name
    assert column(answer, "direct_distance")[0] < 0.1


def test_labels_play_no_part(index):
    relabelled = ShapeIndex([replace(leaf, label=at % 2) for at, leaf in enumerate(LEAVES)])
    for ours, theirs in zip(index.neighbours(FRESH), relabelled.neighbours(FRESH), strict=True):
        assert (column(ours, "name"), column(ours, "distance")) == (column(theirs, "name"), column(theirs, "distance"))


def test_count_only_cuts_the_list(index):
    everything = index.neighbours(FRESH[0], count=1000)[0]["neighbours"]
    assert len(everything) == len(LEAVES)
    assert index.neighbours(FRESH[0], count=3)[0]["neighbours"] == everything[:3]
    with pytest.raises(shapegram.InputError, match="count"):
        index.neighbours(FRESH, count=0)


@pytest.mark.parametrize("count", [1, 2])
def test_a_stranger_is_far_from_even_a_few_curves(count):
    own, stranger = ShapeIndex(LEAVES[:count]).neighbours([LEAVES[0], LEAVES[-1]])
    assert column(own, "distance")[0] == 0
    assert min(column(stranger, "direct_distance")) > 0.5


def test_a_curve_comes_before_its_exact_copies():
    copies = [replace(LEAVES[0], name=at) for at in range(30)]
    assert [column(answer, "name") for answer in ShapeIndex(copies).neighbours(count=1)] == [[c.name] for c in copies]


def test_open_curves_are_compared_only_with_open_ones(index):
    arcs = [Curve(leaf.points[:120], closed=False, name=f"half {leaf.name}") for leaf in LEAVES[:3]]
    line = Curve([[0, 0], [1, 0]], closed=False, name="line")
    (answer,) = ShapeIndex([*LEAVES, *arcs, line]).neighbours(line)
    assert sorted(column(answer, "name")) == sorted(curve.name for curve in [*arcs, line])
    with pytest.warns(shapegram.AssumptionWarning, match="it is open and every curve"):
        assert index.neighbours(line)[0]["neighbours"] == []


def test_a_chain_of_shapes_brings_its_end_nearer_than_a_separate_cluster():
    along, apart = np.linspace(0.01, 0.6, 60), np.linspace(-0.5, -0.55, 40)
    vectors = np.float32([np.cos(angles := np.r_[along, apart]), np.sin(angles)]).T
    order = np.argsort(abs(angles))
    distances = np.empty(100)
    distances[order] = abs(angles[order]) * shrinkage(np.float32([1, 0]), vectors[order])
    assert distances[:60].max() < distances[60:].min()


def test_the_table_has_a_row_for_each_pair(index, tmp_path):
    found = index.neighbours([replace(FRESH[0], name="=1+1", data={"site": "north"}), FRESH[1]], count=3)
    found.save(tmp_path / "distances.csv")
    rows = list(csv.DictReader((tmp_path / "distances.csv").read_text().splitlines()))
    assert [(row["curve"], row["rank"]) for row in rows] == [(curve, rank) for curve in "12" for rank in "123"]
    assert [float(row["distance"]) for row in rows] == column(found[0], "distance") + column(found[1], "distance")
    assert [row["neighbour_name"] for row in rows[:3]] == column(found[0], "name")
    assert (rows[0]["name"], rows[0]["site"]) == ("'=1+1", "north")
