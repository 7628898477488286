import numpy as np
import pytest

from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import canonical
from shapegram.kernels.rings import resample
from tests.library.made_up import blob, moved, wave

RECTANGLE = Curve([[0, 0], [4, 0], [4, 2], [0, 2]])
TIED_FARTHEST = Curve([[-5, 0], [-1, -2], [5, 0], [1, 2], [0, 1], [-1, 2], [-5, 0], [-5, 0]])
FIGURE_OF_EIGHT = Curve([[0, 0], [2, 1], [2, -1], [-2, 1], [-2, -1]])
EVEN_ENDS = Curve([[0, 0], [1, 2], [2, 0], [3, -2], [4, 0]], closed=False)


def upright(z):
    return z * np.conj(z[0]) / abs(z[0])


@pytest.mark.parametrize("seed", range(5))
def test_an_outline_depends_on_the_shape_alone(seed):
    rng = np.random.default_rng(seed)
    for curve in blob(rng), wave(rng), RECTANGLE, TIED_FARTHEST, FIGURE_OF_EIGHT, EVEN_ENDS:
        expected, found = canonical(curve).resampled(50), canonical(moved(curve, rng)[0]).resampled(50)
        np.testing.assert_allclose(upright(found), upright(expected), atol=1e-7)


@pytest.mark.parametrize("make", [blob, wave])
def test_it_matches_a_plain_construction(make):
    rng = np.random.default_rng(1)
    curve = moved(make(rng), rng)[0]
    outline, dense = canonical(curve), resample(curve.z, 200_000, curve.closed)
    assert outline.centre == pytest.approx(dense.mean(), abs=1e-4 * dense.std())
    assert outline.size == pytest.approx(dense.std(), rel=1e-4)
    np.testing.assert_allclose(outline.ring * outline.size + outline.centre, curve.z[outline.index])
    assert (np.diff(outline.along) > 0).all()
    assert outline.backwards == (np.median(np.diff(outline.index)) < 0)
    if curve.closed:
        assert abs(outline.z).argmax() == 0
        assert (outline.z.conj() * np.roll(outline.z, -1)).imag.sum() > 0
    else:
        assert abs(outline.z[0]) > abs(outline.z[-1])


def test_a_polygon_and_its_dense_trace_give_the_same_points():
    along = np.linspace(0, 1, 12_500, endpoint=False)[:, None, None]
    trace = (RECTANGLE.points * (1 - along) + np.roll(RECTANGLE.points, -1, 0) * along).transpose(1, 0, 2)
    dense = canonical(Curve(trace.reshape(-1, 2))).resampled(64)
    np.testing.assert_allclose(upright(dense), upright(canonical(RECTANGLE).resampled(64)), atol=1e-6)


def test_a_landmark_means_the_nearest_place():
    outline = canonical(RECTANGLE)
    assert outline.original(np.array([outline.place_of(1 - 3j)])) == pytest.approx([1 + 0j])


@pytest.mark.parametrize("scale", [1e-200, 1e90])
def test_extreme_units_change_nothing(scale):
    np.testing.assert_allclose(canonical(Curve(RECTANGLE.points * scale)).z, canonical(RECTANGLE).z)
