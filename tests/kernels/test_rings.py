import numpy as np
import pytest

from shapegram.geometry.triangles import shape_of
from shapegram.kernels.rings import even_ring, resample, ring_triangles

POLYGON = np.random.default_rng(0).normal(size=(30, 2)) @ [1, 1j]


@pytest.mark.parametrize("z", [POLYGON, np.repeat(POLYGON, 2), POLYGON[:2]])
@pytest.mark.parametrize("closed", [True, False])
def test_resampling_interpolates_at_even_lengths(z, closed):
    path = np.append(z, z[0]) if closed else z
    along = np.r_[0, np.cumsum(abs(np.diff(path)))]
    expected = np.interp(np.linspace(0, along[-1], 50, endpoint=not closed), along, path)
    assert resample(z, 50, closed) == pytest.approx(expected)
    assert resample(z, 50, closed, standardised=True) == pytest.approx((expected - expected.mean()) / expected.std())


def test_triangles_have_the_shapes_that_the_grammars_see():
    reaches = np.array([1, 4, 11])
    for found, reach in zip(ring_triangles(POLYGON, reaches).transpose(1, 0, 2), reaches, strict=True):
        skew, height, flatness = shape_of(np.roll(POLYGON, reach), POLYGON, np.roll(POLYGON, -reach)).T
        assert found == pytest.approx(np.array([abs(skew), height, flatness]), abs=1e-5)


def test_bounds_are_checked():
    with pytest.raises(ValueError, match="two points"):
        even_ring(POLYGON[:1], 8)
    with pytest.raises(ValueError, match="do not fit"):
        ring_triangles(POLYGON, np.array([31]))
