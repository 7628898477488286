"""What a specimen came with: its data, choosing by that, and finding it again in the results."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest

import shapegram

SQUARE = [[0, 0], [4, 0], [4, 4], [0, 4]]
SITES = shapegram.read(
    [
        {"points": SQUARE, "name": "a", "label": " elm ", "site": "north", "age": 3, "code": "007"},
        {"points": SQUARE, "name": "b", "label": "oak", "site": "south", "age": 5.5, "data": {"label": "x"}},
        {"points": SQUARE, "name": "c", "label": "7", "site": "north", "group": "g", "code": "7"},
    ]
)


def test_data_holds_only_numbers_and_text():
    given = {"a": np.int64(3), "b": np.nan, "c": None, "d": True, "e": [1, "é"], "f": 10**20, 4: np.float32(0.5)}
    data = shapegram.Curve(SQUARE, data=given).data
    assert json.dumps(data) == json.dumps({"a": 3, "d": "true", "e": '[1, "é"]', "f": str(10**20), "4": 0.5})


@pytest.mark.parametrize(
    ("conditions", "names"),
    [
        ({}, "abc"),
        ({"label": "elm"}, "a"),
        ({"label": 7}, "c"),
        ({"label": ["elm", "oak"], "site": "north"}, "a"),
        ({"site": {"not": "north"}}, "b"),
        ({"age": "3.0"}, "a"),
        ({"age": None}, "c"),
        ({"age": {"min": 3, "max": 5}}, "a"),
        ({"age": {"min": 4}}, "b"),
        ({"code": "7"}, "c"),
        ({"group": {"not": None}}, "c"),
        ({"data.label": "x"}, "b"),
        ({"site": "east"}, ""),
        ({"label": []}, ""),
    ],
)
def test_curves_are_chosen_by_their_fields(conditions, names):
    assert "".join(curve.name for curve in SITES.where(conditions)) == names


@pytest.mark.parametrize("conditions", [{"stie": "north"}, {"age": {}}, {"age": {"min": "3"}}, {"age": [[3]]}])
def test_a_slip_in_the_conditions_is_refused(conditions):
    with pytest.raises(shapegram.InputError, match=next(iter(conditions))):
        SITES.where(conditions)


@pytest.mark.parametrize("verb", ["classify", "parse"])
def test_results_have_the_specimens_own_fields(model, remote, verb):
    own = {"id": "17", "group": "tree", "scale": 0.5, "axes": "y_down", "data": {"age": 3}}
    curve = replace(shapegram.example_curves(1)[0], label="mistaken", **own)
    for either in model, remote:
        (result,) = getattr(either, verb)([curve])
        assert result.items() >= (own | {"label": "linden", "given_label": "mistaken"}).items()


def test_one_unusable_file_gets_a_row_and_the_rest_are_classified(folder):
    arcs = [shapegram.Curve([[0, 0], [1, 2 + at], [3, 3], [5, 0]], False, f"arc {at}", "arc") for at in range(3)]
    model = shapegram.train(arcs, rounds=1)
    shapegram.Curves([arcs[0], SITES[0], arcs[1]]).save("mixed.json")
    with pytest.warns(shapegram.SkippedWarning, match="closed"):
        model.classify("mixed.json").save("labels.csv")
    rows = list(csv.DictReader((folder / "labels.csv").read_text().splitlines()))
    assert [(row["name"], bool(row["skipped"])) for row in rows] == [("arc 0", False), ("arc 1", False), ("a", True)]


def test_an_assumption_is_a_warning_and_an_attribute(model, client, remote, folder):
    (folder / "leaves" / "sites.csv").write_text("file,label\nleaves/oak/1.txt,oak\n")
    for call in shapegram.read, client.read, model.classify, remote.classify:
        with pytest.warns(shapegram.AssumptionWarning, match="sites.csv"):
            answer = call("leaves")
        assert (len(answer), answer.skipped, len(answer.warnings)) == (16, [], 1)


def test_parses_are_drawn_on_the_curves_as_they_were(client, remote):
    dataset = client.upload(shapegram.example_curves(1))
    first, second = (remote.parse(dataset, where={"label": ["maple", "oak"]}) for _ in range(2))
    drawn = [answer._repr_svg_() for answer in first]
    dataset.remove(first[0]["id"])
    dataset.change(first[1]["id"], points=SQUARE)
    assert [answer._repr_svg_() for answer in second] == drawn


def test_curves_that_were_read_here_take_their_pictures_to_the_service(client, folder):
    pixels = np.pad(np.tri(30), 9)
    for curves in shapegram.read("mask.png"), shapegram.read([pixels, pixels.T], labels=["a", "b"]):
        dataset = client.upload(curves)
        stored = dataset.curves()
        assert [(c.name, c.label, c.points.tolist()) for c in stored] == [
            (c.name, c.label, c.points.tolist()) for c in curves
        ]
        assert [dataset.picture(curve.id) for curve in stored] == [curves.pictures[curve.picture] for curve in curves]
