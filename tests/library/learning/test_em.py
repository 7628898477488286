from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import canonical, sample_places
from shapegram.grammar.derivations import derive
from shapegram.grammar.document import read_grammar
from shapegram.grammar.views import views_of
from shapegram.learning.em import Priors, em_rounds, expect
from tests.library import naive

TRUTH = {
    "format": "shapegram",
    "version": 1,
    "kind": "shape",
    "starts": [{"rhs": ["roof", "floor"]}],
    "rules": [
        {"lhs": "roof", "rhs": ["wall", "line"], "midpoint": [0.7, -0.8], "concentration": 400, "probability": 0.7},
        {"lhs": "roof", "rhs": ["wall", "line"], "midpoint": [0.3, -0.3], "concentration": 900, "probability": 0.3},
        {"lhs": "wall", "rhs": ["line", "line"], "midpoint": [0.2, -0.4], "concentration": 200},
        {"lhs": "floor", "rhs": ["line", "line"], "midpoint": [0.6, -0.2], "concentration": 600, "probability": 0.6},
        {"lhs": "floor", "probability": 0.4},
        {"lhs": "line"},
    ],
}


def all_views(z, closed, mirrors):
    outline = canonical(Curve(as_pairs(z), closed))
    return views_of(outline, sample_places(outline, 0, "vertices"), mirrors=mirrors)


@pytest.mark.parametrize("tail", [None, 3.0])
@pytest.mark.parametrize("closed", [False, True])
def test_the_posterior_never_falls(closed, tail):
    rng = np.random.default_rng(2)
    grammar = replace(naive.random_grammar(rng, closed=closed, tail=tail), mirror=(0.3,))
    curves = [all_views(naive.random_points(rng, rng.integers(4, 12)), closed, True) for _ in range(12)]
    posteriors = [result.log_posterior for result in islice(em_rounds(grammar, Priors(grammar), curves), 25)]
    assert np.diff(posteriors).min() > -2e-3
    assert posteriors[-1] > posteriors[0] + 5


@pytest.mark.parametrize("tail", [None, 4.0])
def test_known_parameters_are_recovered_from_samples(tail):
    rng, truth = np.random.default_rng(0), read_grammar(TRUTH | {"tail": tail})
    curves = [all_views(derive(truth, rng)[0], True, False) for _ in range(600)]
    guess = truth.rules._replace(
        probability=np.array([0.5, 0.5, 1, 0.5]), midpoint=truth.rules.midpoint + 0.07, concentration=np.full(4, 100.0)
    )
    start = replace(truth, rules=guess, lexical=np.array([0, 0, 0.5, 1]))
    *_, last = islice(em_rounds(start, Priors(start, gamma_shape=1.01), curves), 12)
    found = last.improved.rules
    np.testing.assert_allclose(found.probability, truth.rules.probability, atol=0.05)
    np.testing.assert_allclose(found.midpoint, truth.rules.midpoint, atol=0.02)
    np.testing.assert_allclose(found.concentration, truth.rules.concentration, rtol=0.2)


@pytest.mark.parametrize("tail", [None, 3.0])
def test_em_settles_on_a_maximum_of_the_posterior(tail):
    """At low concentrations, where the thesis's approximate normaliser would miss it."""
    rng = np.random.default_rng(1)
    grammar = naive.random_grammar(rng, closed=False, symbols=1, rules=1, tail=tail)
    curves, priors = [all_views(naive.random_points(rng, 3), False, False)[:1] for _ in range(30)], Priors(grammar)
    *_, last = islice(em_rounds(grammar, priors, curves), 40)

    def posterior(factor):
        rules = last.improved.rules
        changed = replace(last.improved, rules=rules._replace(concentration=rules.concentration * factor))
        return expect(changed, curves).counts.log_likelihood + priors.log_density(changed)

    assert posterior(1) > max(posterior(0.95), posterior(1.05))
