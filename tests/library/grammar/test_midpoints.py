import numpy as np
import pytest
from scipy import stats

from shapegram.geometry.triangles import midpoint_of, shape_of
from shapegram.grammar import midpoints
from tests.library import naive

FAMILIES = pytest.mark.parametrize(("kappa", "tail"), [(k, tail) for k in (0.5, 8.0, 300.0) for tail in (None, 3.0)])
MODE = shape_of(0, 0.3 + 0.6j, 1)


def test_the_sphere_holds_procrustes_distance_and_gives_the_midpoint_back():
    rng = np.random.default_rng(0)
    for _ in range(20):
        (p, q, r), other = naive.random_points(rng, 3), naive.random_points(rng, 3)
        u = shape_of(p, q, r)
        assert (1 - u @ shape_of(*other)) / 2 == pytest.approx(naive.procrustes_squared((p, q, r), other))
        assert p + (r - p) * midpoint_of(u) == pytest.approx(q)


def ring_densities(kappa, tail):
    angle = np.linspace(0, np.pi, 20_001)
    u = np.c_[np.sin(angle), 0 * angle, np.cos(angle)]
    density = np.exp(midpoints.log_density(u, np.array([0, 0, 1]), np.array(kappa), tail))
    return angle, density * 2 * np.pi * np.sin(angle) * angle[1]


@FAMILIES
def test_the_density_integrates_to_one(kappa, tail):
    assert ring_densities(kappa, tail)[1].sum() == pytest.approx(1, abs=1e-5)


@FAMILIES
def test_samples_follow_the_density(kappa, tail):
    modes, kappas = np.tile(MODE, (4000, 1)), np.full(4000, kappa)
    u = midpoints.sample(modes, kappas, tail, np.random.default_rng(1))
    angle, rings = ring_densities(kappa, tail)
    assert stats.kstest(np.arccos(u @ MODE), lambda x: np.interp(x, angle, rings.cumsum())).pvalue > 0.01
    assert stats.kstest(midpoints.exceedance(u, modes, kappas, tail), "uniform").pvalue > 0.01
    assert np.linalg.norm(np.cross(u.mean(axis=0), MODE)) < 0.04


@FAMILIES
def test_elasticity_is_the_normalisers_slope(kappa, tail):
    low, high = midpoints.log_normaliser(kappa * np.exp([-1e-5, 1e-5]), tail)
    assert midpoints.elasticity(np.array(kappa), tail) == pytest.approx((low - high) / 2e-5, abs=1e-6)
