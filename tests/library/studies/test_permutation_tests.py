import numpy as np
import pytest

from shapegram.studies.permutation_tests import PermutationTest

NULL_SETS = 600


def indicators(codes):
    return np.eye(max(codes) + 1)[codes]


def test_the_table_is_that_of_r():
    """R 4.5.3's anova(lm()) gave the sums of squares, and vegan 2.7.5's adonis2(by = "terms") the same with F."""
    i = np.arange(24)
    x, g, k = np.sin(i * 1.7)[:, None], (i * i + i // 5) % 3, np.arange(1, 5)
    response = np.cos(i[:, None] * k * 0.9) + 0.5 * k * x + 0.3 * (g == 1)[:, None]
    terms = [x, indicators(g), indicators(i % 2)]
    effects = [PermutationTest(i, 19, 0).effect(response, terms, at) for at in range(3)]
    tests = [effect.significance for effect in effects]
    assert [effect.squares.sum() for effect in effects] == pytest.approx([76.7793320997, 3.73791088987, 0.21952767894])
    assert [test.f for test in tests] == pytest.approx([35.634289449541, 0.867406598518, 0.101885659065])
    assert [test.df for test in tests] == [(1, 19), (2, 19), (1, 19)]


def independent(rng):
    return np.arange(30), rng.normal(size=(30, 6)), [indicators(np.arange(30) % 4)], "specimens"


def after_a_real_covariate(rng):
    codes = np.arange(30) % 3
    size = (codes + rng.normal(size=30))[:, None]
    return np.arange(30), rng.normal(size=(30, 6)) + 2 * size, [size, indicators(codes)], "specimens"


def whole_sites(rng):
    sites = np.repeat(np.arange(15), rng.integers(1, 8, 15))
    response = rng.normal(size=(len(sites), 6)) + rng.normal(size=(15, 6))[sites]
    return sites, response, [indicators(sites % 3)], "groups"


def inside_individuals(rng):
    individuals = np.arange(36) % 12
    response = rng.normal(size=(36, 6)) + 3 * rng.normal(size=(12, 6))[individuals]
    return individuals, response, [indicators(np.arange(36) // 12)], "within groups"


@pytest.mark.parametrize("design", [independent, after_a_real_covariate, whole_sites, inside_individuals])
def test_one_null_set_in_twenty_is_significant_however_many_pairs_and_points(design):
    rng, found = np.random.default_rng(0), []
    for seed in range(NULL_SETS):
        groups, response, terms, permuted = design(rng)
        effect = PermutationTest(groups, 199, seed).effect(response, terms, len(terms) - 1)
        assert effect.permuted == permuted
        found.append([effect.significance.p, effect.significance.pair_p.min(), effect.significance.point_p.min()])
    assert np.mean(np.array(found) <= 0.05, axis=0) == pytest.approx(0.05, abs=0.025)


def test_a_difference_inside_individuals_is_found_despite_greater_ones_between_them():
    groups, response, terms, _ = inside_individuals(np.random.default_rng(0))
    response[:12, :2] += 3
    found = PermutationTest(groups, 999, 0).effect(response, terms, 0).significance
    assert found.p == 0.001
    assert (found.point_p < 0.05).tolist() == [True, False, False]
    assert [found.pair_p[pair] < 0.05 for pair in ((0, 1), (0, 2), (1, 2))] == [True, True, False]
    assert found.pair_distance[0, 1] == pytest.approx(np.linalg.norm((response[:12] - response[12:24]).mean(axis=0)))


def test_what_cannot_be_tested_has_no_p():
    response, codes = np.random.default_rng(0).normal(size=(12, 2)), np.arange(12) % 4
    alone = PermutationTest(np.arange(12), 99, 0)
    assert alone.effect(response, [indicators(codes), indicators(codes // 2)], 1).significance is None
    assert PermutationTest(codes, 99, 0).effect(response, [indicators(codes)], 0).significance is None
    nested = alone.effect(response, [indicators(codes // 2), indicators(codes)], 1).significance
    assert np.isnan(nested.pair_p[0]).tolist() == [False, False, True, True]
