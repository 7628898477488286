import numba
import numpy as np

from shapegram.kernels.jit import SAFE_MATH
from shapegram.kernels.lanes import WIDTH, exp2, load, log2, maximum, store, total


@numba.njit(fastmath=SAFE_MATH)
def applied(x, out):
    for at in range(0, len(x), WIDTH):
        value = load(x, at)
        store(out[0], at, exp2(0 - value))
        store(out[1], at, log2(value))
        store(out[2], at, maximum(value * 2 + 1, 9) / value)
    return total(load(x, 0))


def test_lanes_match_numpy():
    x = np.geomspace(1e-9, 59, 50 * WIDTH, dtype=np.float32)[::-1].copy()
    out = np.empty((3, len(x)), np.float32)
    np.testing.assert_allclose(applied(x, out), x[:WIDTH].sum(), rtol=1e-6)
    np.testing.assert_allclose(out[0], np.exp2(-x), rtol=1e-5)
    np.testing.assert_allclose(out[1], np.log2(x), atol=3e-5)
    np.testing.assert_allclose(out[2], np.maximum(2 * x + 1, 9) / x, rtol=1e-6)
