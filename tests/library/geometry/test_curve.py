import numpy as np
import pytest

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import MAX_POINTS, Curve

SQUARE = [[0, 0], [1, 0], [1, 1], [0, 1]]


@pytest.mark.parametrize(
    ("points", "message"),
    [
        ([*SQUARE, [np.nan, 0]], r"point 4 is \[nan"),
        ([*SQUARE, [1e300, 0]], "point 4"),
        ([[0, 0], [1, 1], [0, 0], [1, 1]], "at least 3 distinct points, and this has 2"),
        ([], "this has 0"),
        ([[1, 0], [1, 5e-324], [1, 1e-323]], "all within 1e-250"),
        ([[0, 0, 0]] * 4, "pairs"),
        ([[0, 0], [1], [2, 2]], "pairs"),
        ([["a", "b"]] * 3, "pairs"),
    ],
)
def test_unusable_points_are_named(points, message):
    with pytest.raises(InputError, match=message):
        Curve(points)


def test_too_many_points_state_the_limit():
    with pytest.raises(LimitError, match="100,000"):
        Curve(np.ones((MAX_POINTS + 1, 2)))


def test_opencv_nesting_is_unwrapped():
    assert Curve(np.array(SQUARE)[:, None]).points.tolist() == SQUARE


def test_a_landmark_must_be_finite():
    with pytest.raises(InputError, match="landmark 'tip'"):
        Curve(SQUARE, landmarks={"tip": (np.nan, 0)})
