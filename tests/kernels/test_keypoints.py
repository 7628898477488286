import itertools

import numpy as np
import pytest

from shapegram.kernels.keypoints import describe, pool_gradients, vote

LEVELS = np.array([[0, 7, 9], [63, 6, 5]])
SITES = 93


def tent(distance):
    return np.maximum(1 - abs(distance), 0)


def test_pooling_spreads_each_gradient_by_tents_in_place_and_direction():
    rng = np.random.default_rng(0)
    magnitude, turn = rng.random((2, 11, 14))
    turn[0, :2] = 0, 1
    rows, columns = (tent((np.arange(n) + 0.5) / 4 + 1.5 - np.arange(m)[:, None]) for n, m in ((11, 7), (14, 8)))
    bins = tent((turn[..., None] * 6 - np.arange(6) + 3) % 6 - 3)

    cells = pool_gradients(magnitude, turn, cell=4, bins=6, margin=2)

    np.testing.assert_allclose(cells, np.einsum("ry,cx,yx,yxb->rcb", rows, columns, magnitude, bins), atol=1e-5)


def test_a_descriptor_is_its_window_normalised():
    cells = np.random.default_rng(1).integers(256, size=(SITES, 3), dtype=np.uint8)
    windows = [cells[:63].reshape(7, 9, 3)[2:6, 5:9], cells[63:].reshape(6, 5, 3)[1:5, :4]]
    expected = [window.ravel() / np.sqrt((window.astype(float) ** 2).sum() + 900) for window in windows]
    np.testing.assert_allclose(describe(cells, LEVELS, [2 * 9 + 5, 63 + 5], 900), expected, rtol=1e-5)


@pytest.mark.parametrize("site", [-1, SITES - 5])
def test_a_window_outside_the_pyramid_is_refused(site):
    with pytest.raises(ValueError, match="outside"):
        describe(np.zeros((SITES, 3), np.uint8), LEVELS, [site], 1)


def test_each_node_votes_with_its_best_keypoint_within_a_step():
    rng = np.random.default_rng(2)
    places = [(level, r, c) for level, (_, rows, cols) in enumerate(LEVELS) for r, c in np.ndindex(rows, cols)]
    inner = [
        s for s, (level, r, c) in enumerate(places) if 0 < r < LEVELS[level, 1] - 1 and 0 < c < LEVELS[level, 2] - 1
    ]
    sites = np.sort(rng.choice(inner, 25, replace=False))
    nodes = np.array([[0, 0, 0], [0, -2, 3], [1, 1, -4], [1, 8, 0], [1, 0, -7]])
    gains, slack = rng.normal(size=(5, 25)), rng.random(5)

    expected = np.zeros((2, SITES))
    for (site, (level, row, column)), (n, (group, down, across)) in itertools.product(
        enumerate(places), enumerate(nodes)
    ):
        offers = [0]
        for gain, (other, r, c) in zip(gains[n], np.array(places)[sites], strict=True):
            steps = abs(r - row - down), abs(c - column - across)
            if other == level and max(steps) <= 1:
                offers.append(gain - slack[n] * sum(steps))
        if (level, row + down, column + across) in places:
            expected[group, site] += max(offers)

    np.testing.assert_allclose(vote(gains, sites, LEVELS, nodes, slack), expected, atol=1e-5)
