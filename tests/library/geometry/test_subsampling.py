import numpy as np
import pytest

from shapegram.errors import LimitError
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import canonical, sample_places

ARROW = canonical(Curve([[0, 1], [5, 1], [5, 3], [9, 0], [5, -3.5], [5, -1], [0, -1]]))


@pytest.mark.parametrize("count", [7, 12, 30])
def test_optimal_points_keep_every_corner(count):
    z = ARROW.at(sample_places(ARROW, count, "optimal"))
    assert len(z) == count
    assert abs(ARROW.z[:, None] - z).min(axis=1).max() < 1e-9


def test_even_points_cut_corners():
    assert abs(ARROW.z[:, None] - ARROW.at(sample_places(ARROW, 12, "even"))).min(axis=1).max() > 0.1


def test_vertices_are_the_outlines_own():
    np.testing.assert_allclose(ARROW.at(sample_places(ARROW, 99, "vertices")), ARROW.z)


def test_optimal_sampling_has_a_limit():
    with pytest.raises(LimitError, match="512"):
        sample_places(ARROW, 513, "optimal")
