import io

import numpy as np
import pytest
from PIL import Image

from shapegram.examples.hand_built import example_grammars, figure, hand, sierpinski
from shapegram.examples.leaves import example_curves
from shapegram.examples.scenes import LEAF_COLOURS, example_photograph, example_scene
from shapegram.geometry.outline import canonical
from shapegram.grammar.derivations import derive
from shapegram.grammar.document import read_grammar
from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import SYMBOL
from shapegram.grammar.yields import reused_parts
from shapegram.kernels.rings import resample


def symbols_in(grammar, derivation):
    return [grammar.symbols[symbol] for symbol in derivation.nodes[:, SYMBOL]]


def test_leaves_are_seeded_labelled_and_upright():
    curves = example_curves(3, seed=1)
    assert [curve.label for curve in curves] == [
        kind for kind in ("linden", "maple", "oak", "willow") for _ in range(3)
    ]
    np.testing.assert_array_equal(curves[4].points, example_curves(3, seed=1)[4].points)
    assert not np.array_equal(curves[4].points, example_curves(3, seed=2)[4].points)
    for curve in curves:
        assert list(curve.landmarks["tip"]) in curve.points.tolist()
        assert curve.landmarks["tip"][1] < 5 < 100 < curve.landmarks["base"][1]
        assert not canonical(curve).backwards


def test_the_photograph_holds_its_leaves_where_it_says():
    pixels = np.asarray(Image.open(io.BytesIO(example_photograph(3))))
    assert pixels.shape == (480, 640, 3)
    for leaf in example_scene(3)[1]:
        x, y = np.rint(leaf.points.mean(axis=0)).astype(int)
        colour = np.median(pixels[y - 8 : y + 8, x - 8 : x + 8], axis=(0, 1))
        np.testing.assert_allclose(colour, LEAF_COLOURS[leaf.label], atol=12)


@pytest.mark.parametrize("name", ["hand", "figure", "sierpinski"])
@pytest.mark.parametrize("points", [5, 40, 110])
def test_each_grammar_parses_its_samples_at_any_resolution(name, points):
    grammar = read_grammar(example_grammars()[name])
    z, _ = derive(grammar, np.random.default_rng(0))
    assert np.isfinite(Parser(grammar).best(resample(z, points, grammar.closed))[0])


def test_a_parse_finds_four_fingers_and_tells_whether_there_is_a_thumb():
    grammar, rng = hand(), np.random.default_rng(0)
    thumbs = set()
    for _ in range(8):
        z, truth = derive(grammar, rng)
        found = symbols_in(grammar, Parser(grammar).best(resample(z, grammar.resolution, True))[1])
        assert found.count("finger") == 4
        assert ("thumb.1" in found) == ("thumb.1" in symbols_in(grammar, truth))
        thumbs.add("thumb.1" in found)
    assert thumbs == {True, False}


def test_the_figure_wears_trousers_or_a_skirt_over_one_shared_leg():
    grammar, rng = figure(), np.random.default_rng(0)
    samples = [symbols_in(grammar, derive(grammar, rng)[1]) for _ in range(12)]
    assert {"hem" in symbols for symbols in samples} == {True, False}
    assert {grammar.symbols[symbol]: uses for symbol, uses in reused_parts(grammar).items()} == {"arm": 2, "leg": 4}


def test_the_sierpinski_curve_keeps_its_triangle():
    z, _ = derive(sierpinski(), np.random.default_rng(0))
    assert len(z) >= 82
    assert z[z.imag.argmin()] == pytest.approx(0.5 - 0.82j, abs=0.12)
