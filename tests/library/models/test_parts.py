import csv
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from shapegram import Curve, load, train
from shapegram.kernels.rings import resample
from tests.library.made_up import in_mirror

TURN = np.linspace(0, 2 * np.pi, 720, endpoint=False)


def stalked(rng, length=60, tab=True):
    """A blade with a stalk that is 8 wide at its bottom and, at its side, a tab of 30 by 24."""
    blade = 100 * np.cos(TURN) * rng.normal(1, 0.02) + 1j * 120 * np.sin(TURN)
    side = [blade[-12], blade[-12] + 30, blade[11] + 30, blade[11]] if tab else []
    stalk = np.array([4, 4 + 1j * length, -4 + 1j * length, -4]) + 120j
    return Curve(resample(np.concatenate([side, blade[12:175], stalk, blade[186:-12]]), 900, True))


def star(arms, rng):
    radius = 1 + 1.4 * np.maximum(np.cos(arms * TURN), 0) ** 0.7 * rng.normal(1, 0.03)
    return Curve(radius * np.exp(1j * TURN))


def named(parse):
    return {part["name"]: part for part in parse["parts"] if part["protrudes"]}


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    return train([stalked(rng, rng.uniform(50, 70), tab=index % 4 > 0) for index in range(8)])


@pytest.mark.parametrize(
    "change", [lambda c: c, in_mirror, lambda c: replace(c, points=np.roll(c.points[::-1], 77, 0))]
)
def test_parts_are_named_and_measured_in_real_units(model, change):
    curve = change(replace(stalked(np.random.default_rng(1), 80), scale=0.5))
    parts = named(model.parse(curve)[0])
    assert sorted(parts) == ["lobe", "stalk"]
    stalk = parts["stalk"]
    assert [stalk["area"], stalk["length"], stalk["width"]] == pytest.approx([160, 40, 4], rel=0.06)
    assert abs(curve.z[stalk["start"]] - curve.z[stalk["end"]]) == pytest.approx(8, abs=1.5)


def test_a_part_may_be_absent_and_the_table_says_so(model, tmp_path):
    rng = np.random.default_rng(2)
    parses = model.parse([stalked(rng), replace(stalked(rng, tab=False), data={"site": "north"})])
    assert [parse["counts"] for parse in parses] == [{"lobe": 1, "stalk": 1}, {"lobe": 0, "stalk": 1}]
    parses.save(tmp_path / "leaves.parts.csv")
    both, bare = csv.DictReader((tmp_path / "leaves.parts.csv").read_text().splitlines())
    assert float(both["lobe area"]) == pytest.approx(720, rel=0.1)
    assert (bare["lobe area"], bare["lobe count"], bare["site"]) == ("", "0", "north")


def test_the_tree_and_the_drawing_name_the_parts(model):
    (parse,) = model.parse(stalked(np.random.default_rng(3)))
    nodes = [parse["tree"]]
    for node in nodes:
        nodes += node["children"]
    assert {(part["name"], part["start"], part["end"]) for part in named(parse).values()} == {
        (node["symbol"], node["start"], node["end"]) for node in nodes if node["symbol"] in ("lobe", "stalk")
    }
    assert {"lobe", "stalk", "area"} <= set(ElementTree.fromstring(parse._repr_svg_()).itertext())


def test_the_names_are_the_documents_symbols(model):
    document = model.to_document()
    (symbol,) = (symbol for symbol in document["labels"][0]["parts"] if symbol["name"] == "stalk")
    document["labels"][0]["parts"] = [symbol | {"name": "petiole"}]
    assert sorted(named(load(document).parse(stalked(np.random.default_rng(4)))[0])) == ["other +1", "petiole"]


def test_repeated_parts_are_counted_in_numbers_that_training_never_saw():
    rng = np.random.default_rng(0)
    model = train([star(arms, rng) for arms in (5, 6, 5, 6, 5, 6)])
    parses = model.parse([star(arms, rng) for arms in (4, 7, 9)])
    assert [list(parse["counts"].values()) for parse in parses] == [[4], [7], [9]]
    assert not any(parse["restored"] for parse in parses)


def test_a_smooth_shape_has_no_parts():
    ovals = [Curve(np.cos(TURN) * width + 1j * np.sin(TURN)) for width in (1.5, 1.6, 1.7, 1.8)]
    (parse,) = train(ovals[:3]).parse(ovals[3])
    assert (named(parse), parse["counts"]) == ({}, {})


def test_the_label_lifts_a_part_that_one_outline_shows_too_weakly():
    def bumped(height):
        return Curve((1 + height * np.exp(-(((TURN - 2) / 0.16) ** 2))) * (1.5 * np.cos(TURN) + 1j * np.sin(TURN)))

    heights = np.linspace(0.1, 0.6, 26)
    models = train([bumped(height) for height in (0.5, 0.55, 0.6)]), train([bumped(0)] * 3)
    taught, untaught = (sum(bool(named(parse)) for parse in each.parse(map(bumped, heights))) for each in models)
    assert taught > untaught > 0


def test_a_part_that_is_marked_on_one_specimen_is_measured_on_all():
    rng = np.random.default_rng(0)
    curves = [stalked(rng, length) for length in (55, 60, 65, 70)]
    marks = {"petiole:start": (4, 120), "petiole:end": (-4, 120), "apex:start": (-50, -104), "apex:end": (50, -104)}
    parts = named(train([replace(curves[0], landmarks=marks), *curves[1:]]).parse(stalked(rng, 75))[0])
    assert sorted(parts) == ["apex", "lobe", "petiole"]
    assert [parts["petiole"]["length"], parts["apex"]["width"]] == pytest.approx([75, 100], rel=0.08)
