from itertools import product

import cv2
import numpy as np
import pytest

from shapegram.detection.exact import local_inference as local
from shapegram.detection.exact.bernoulli import Edges, canny_edges, pixel_costs, segment_sums, to_pixels
from shapegram.detection.exact.grid_grammar import GridGrammar, Part, Split
from shapegram.detection.exact.local_inference import Energy, interpret
from shapegram.detection.exact.scene_parser import PoseRange, SceneParser

GRID = 24


def pliant_quadrilateral():
    corner = [Split(0, 0, 0.0, 0.5 - 0.5j, 0.5)]
    parts = [Part("side"), Part("corner", np.inf, corner), Part("S", sides=(1, 1))]
    return GridGrammar(parts, 1, np.array([0, 0.5 - 0.5j, 1, 0.5 + 0.5j]))


def square_below_a_horizon():
    """The horizon is more than half as long as the square's outline, so running along it and back pays best."""
    pixels = np.full((240, 240, 3), 200, np.uint8)
    pixels[:45] = 90
    pixels[115:195, 85:165] = 40
    return canny_edges(pixels, GRID)


def area(path):
    return (path[:-1].conj() * path[1:]).imag.sum() / 2


def test_the_second_parse_does_not_reuse_an_edge():
    edges, template = square_below_a_horizon(), pliant_quadrilateral()
    parser, costs = SceneParser([template], PoseRange(4, GRID, np.pi)), pixel_costs(edges)
    first = parser.best(segment_sums(costs), [template])
    assert (first.path.imag == 4).all()
    assert area(first.path) == 0
    second = parser.reparsed(first, edges, costs)
    assert set(second.path) == {8 + 11j, 16 + 11j, 16 + 19j, 8 + 19j}
    assert area(second.path) == 64


def test_figure_and_directions_follow_a_clockwise_parse():
    pixels = cv2.circle(np.full((240, 240, 3), 200, np.uint8), (120, 120), 70, (40, 40, 40), -1)
    edges = canny_edges(pixels, GRID)
    half_round = to_pixels(11.5 + 11.5j + 7 * np.exp(1j * np.linspace(0, np.pi, 9)))
    seen = interpret(edges, half_round)
    y, x = np.indices(seen.figure.shape)
    outwards = x + 1j * y - to_pixels(11.5 + 11.5j)
    assert seen.figure[abs(outwards) < 38].all()
    assert not seen.figure[abs(outwards) > 46].any()
    assert ((seen.direction * outwards.conj()).imag[edges.mask] > 0).all()


def tiny_problem(seed):
    rng = np.random.default_rng(seed)
    on_edge = rng.permutation(12).reshape(3, 4) < 4
    edges = Edges(on_edge * np.exp(2j * np.pi * rng.random((3, 4))), on_edge * rng.uniform(0.5, 1, (3, 4)))
    return edges, np.array([-0.5 + 1j, 3.5 + 1j]), rng.random((3, 4)) < 0.5, rng.choice([-1.0, 1.0], 4)


@pytest.mark.parametrize("seed", range(3))
def test_the_four_terms_are_those_of_the_formulas(seed):
    edges, path, figure, signs = tiny_problem(seed)
    pixels = [(complex(x, y), figure[y, x]) for y, x in np.argwhere(~edges.mask)]
    marked = [
        (complex(x, y), sign * edges.tangent[y, x], edges.strength[y, x])
        for (y, x), sign in zip(np.argwhere(edges.mask), signs, strict=True)
    ]
    segmentation = sum((-1 if a == b else 1) / 2 for (p, a), (q, b) in product(pixels, pixels) if abs(p - q) == 1)
    orientation = 0
    for (p, d, m), (q, e, n) in product(marked, marked):
        across = abs(((q - p) / d).imag)
        weight = np.exp(-(abs(q - p) ** 2) / (4 * local.ORIENTATION_RANGE**2)) * (1 - local.PARALLEL_DISTRUST * across)
        orientation -= (p != q) * weight * m * n * (d / e).real
    interior = sum(
        np.exp(-(abs(q - p) ** 2) / local.INTERIOR_RANGE**2) * (1 - 2 * label) * m * np.sin(np.angle(d / (q - p)))
        for (p, label), (q, d, m) in product(pixels, marked)
    )
    parse = -local.PARSE_TRUST * sum(d.real for _, d, _ in marked)
    expected = local.COHERENCE * segmentation, orientation, interior, parse
    assert Energy(edges, path).terms(figure, signs) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_the_cut_finds_the_labels_of_least_energy(seed, monkeypatch):
    monkeypatch.setattr(local, "COHERENCE", 0.25)
    monkeypatch.setattr(local, "FLOW_UNITS", 10_000)
    edges, path, _, signs = tiny_problem(seed)
    energy, figure, totals = Energy(edges, path), np.zeros((3, 4), bool), []
    for labels in product([False, True], repeat=8):
        figure[~edges.mask] = labels
        totals.append(sum(energy.terms(figure, signs)))
    assert sum(energy.terms(energy.best_figure(signs), signs)) == pytest.approx(min(totals), abs=1e-2)
