from itertools import product

import numpy as np
import pytest

from shapegram.kernels import warping


@pytest.mark.parametrize("closed", [False, True])
def test_features_match_their_definition(closed):
    rng = np.random.default_rng(0)
    z, features = rng.normal(size=64) + 1j * rng.normal(size=64), np.empty((warping.FEATURES, 64), np.float32)
    warping.describe(z, closed, features)
    long = np.tile(z, 3) if closed else np.r_[0, 2 * z[0] - z[:0:-1], z, 2 * z[-1] - z[-2::-1]]
    before, after = ([long[64 + sign * step :][:64] for step in (1, 2, 4, 8)] for sign in (-1, 1))
    expected = [warping.POSITION_WEIGHT * z, warping.TANGENT_WEIGHT * np.exp(1j * np.angle(after[0] - before[0]))]
    expected += [
        warping.BEND_WEIGHT * np.exp(1j * np.angle((b - z) / (z - a))) for a, b in zip(before, after, strict=True)
    ]
    np.testing.assert_allclose(features[::2] + 1j * features[1::2], expected, atol=1e-5)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_the_warp_is_the_cheapest_of_all(seed, closed):
    rng, reach, columns = np.random.default_rng(seed), 2, 6 if closed else 9
    reference, other = rng.normal(size=(2, 5)).astype("f4"), rng.normal(size=(2, columns)).astype("f4")
    centres = 2 * np.arange(5) - 2 * closed
    guess = centres[1:-1] / 6 if closed else centres / 8

    def cost(path):
        steps = np.diff(path)
        if steps.min() < 0 or steps.max() > 6 or not (closed or 0 <= path[0] <= path[-1] <= 8):
            return np.inf
        return ((other[:, path % columns] - reference) ** 2).sum() + warping.STIFFNESS * ((steps / 2 - 1) ** 2).sum()

    best = min((centres + offsets for offsets in product(range(-reach, reach + 1), repeat=5)), key=cost)
    found = np.empty((2, len(guess)))
    assert warping.warp(reference, other, guess, reach, found) == pytest.approx(cost(best) / 5, rel=1e-5)
    within_a_lap = np.minimum(best[1:-1], best[1] + columns)
    np.testing.assert_allclose(found[0] if closed else found[0, 1:-1], within_a_lap / (6 if closed else 8))


def test_places_map_as_numpy_interpolates():
    rng = np.random.default_rng(0)
    sources, targets, at = np.sort(rng.random(6)), np.sort(rng.random(6)) + 0.4, rng.uniform(-1, 2, 50)
    np.testing.assert_allclose(warping.map_places(at, sources, targets, False), np.interp(at, sources, targets))
    lapped = at + np.interp(at, sources, targets - sources, period=1)
    np.testing.assert_allclose(warping.map_places(at, sources, targets, True), lapped)


def test_targets_are_unwrapped_and_never_turn_back():
    targets = np.array([0.7, 0.9, 0.1, 0.05, 0.5])
    warping.make_rising(np.arange(5) / 5, targets, True)
    np.testing.assert_allclose(targets, [-0.3, -0.1, 0.1, 0.1, 0.5])
