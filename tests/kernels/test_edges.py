import numpy as np
import pytest
from scipy.ndimage import correlate

from shapegram.kernels.edges import BLOCK, ORIENTATIONS, best_sums, oriented, structure_tensor


def test_the_tensor_is_the_sum_of_squared_complex_gradients():
    planes = np.random.default_rng(0).random((3, 9, 21))
    scharr = np.outer([3, 10, 3], [-1, 0, 1]) / 32
    expected = sum((correlate(plane, scharr) + 1j * correlate(plane, scharr.T)) ** 2 for plane in planes)
    real, imaginary = structure_tensor(planes)
    assert np.allclose(real + 1j * imaginary, np.pad(expected[1:-1, 1:-1], 1), atol=1e-6)


def test_strength_falls_with_the_squared_cosine_of_twice_the_angle():
    angle, strength = np.random.default_rng(1).random((2, 5, 40)) * [[[np.pi]], [[1]]]
    planes = oriented(7 * np.array([np.cos(2 * angle), np.sin(2 * angle)]), strength)
    for k in range(ORIENTATIONS):
        expected = 255 * strength * np.cos(2 * (angle - k * np.pi / ORIENTATIONS)).clip(0) ** 2
        assert abs(planes[k] - expected).max() < 1.01


def test_best_sums_match_a_plain_sum():
    rng, count = np.random.default_rng(2), BLOCK + 77
    values, offsets = rng.integers(0, 256, count + 500, np.uint8), rng.integers(0, 500, (5, 64))
    sums = np.array([sum(values[offset : offset + count].astype(int) for offset in row) for row in offsets])
    best, which = best_sums(values, offsets, count)
    assert np.array_equal(best, sums.max(axis=0))
    assert np.array_equal(which, sums.argmax(axis=0))


@pytest.mark.parametrize("offset", [-1, 91])
def test_offsets_past_the_values_are_refused(offset):
    with pytest.raises(ValueError, match="do not fit"):
        best_sums(np.zeros(100, np.uint8), np.array([[0, 0, 0, offset]]), 10)
