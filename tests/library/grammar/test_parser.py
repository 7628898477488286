from dataclasses import replace

import numpy as np
import pytest

from shapegram.grammar.parser import NoParse, Parser
from tests.library import naive


def check_against_enumeration(parser, z, parses):
    grammar = parser.grammar
    total = sum(p for p, _, _ in parses)
    assert parser.log_likelihood(z) == pytest.approx(np.log(total), abs=1e-3)

    score, derivation = parser.best(z)
    assert score == pytest.approx(np.log(max(p for p, _, _ in parses)), abs=1e-3)
    tree = (derivation.start, [tuple(node) for node in derivation.nodes.tolist()])
    assert [np.log(p) for p, *found in parses if tuple(found) == tree] == [pytest.approx(score, abs=1e-3)]

    counts = parser.counts(z)
    rules, lexical, starts, spans = naive.expected_counts(grammar, z, parses)
    np.testing.assert_allclose(counts.rules, rules, atol=1e-3)
    np.testing.assert_allclose(counts.lexical, lexical, atol=1e-3)
    np.testing.assert_allclose(counts.starts, starts, atol=1e-3)
    return spans


@pytest.mark.parametrize("tail", [None, 3.0])
@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_inside_outside_counts_and_viterbi_match_enumeration(seed, closed, tail):
    rng = np.random.default_rng(seed)
    grammar, z = naive.random_grammar(rng, closed=closed, tail=tail), naive.random_points(rng, 3 + seed)
    parser = Parser(grammar)
    spans = check_against_enumeration(parser, z, naive.all_parses(grammar, z))
    posterior = np.exp(sum(parser.inside_outside(z)) - parser.log_likelihood(z))
    expected = np.zeros_like(posterior)
    for span, share in spans.items():
        expected[span] = share
    np.testing.assert_allclose(posterior, expected, atol=1e-3)


@pytest.mark.parametrize("closed", [False, True])
@pytest.mark.parametrize(("segments", "k"), [(5, 4), (6, 4), (7, 4), (9, 4), (7, 2), (11, 2)])
def test_a_sparse_family_matches_enumeration_of_its_own_trees(segments, k, closed):
    rng = np.random.default_rng(segments)
    grammar = naive.random_grammar(rng, closed=closed, symbols=2, rules=2)
    z, family = naive.random_points(rng, segments + (not closed)), naive.sparse_family(segments, k, closed)

    def allowed(*decomposition):
        laps = decomposition[0] // segments * segments
        return tuple(at - laps for at in decomposition) in family

    check_against_enumeration(Parser(grammar, flexibility=k), z, naive.all_parses(grammar, z, allowed))


@pytest.mark.parametrize("closed", [False, True])
def test_bands_keep_exactly_the_parses_within_them(closed):
    rng = np.random.default_rng(5)
    grammar, z = naive.random_grammar(rng, closed=closed), naive.random_points(rng, 7 - closed)
    grammar.starts.left[:], grammar.rules.left[0], grammar.rules.right[:3], narrow = 0, 1, range(3), 1
    grammar.bands[narrow] = 0, 1 / 3
    parses = naive.all_parses(grammar, z)
    within = [p for p in parses if all(end - start <= 2 for symbol, _, start, _, end in p[2] if symbol == narrow)]
    assert 0 < len(within) < len(parses)
    check_against_enumeration(Parser(grammar), z, within)
    check_against_enumeration(Parser(grammar, banded=False), z, parses)


@pytest.mark.parametrize("closed", [False, True])
def test_many_views_of_many_curves_match_enumeration(closed):
    rng, log_priors = np.random.default_rng(7), np.log([0.2, 0.5, 0.3])
    grammar = naive.random_grammar(rng, closed=closed)
    z = np.array([[naive.random_points(rng, 4) for _ in log_priors] for _ in range(8)])
    best = [[max(naive.all_parses(grammar, view), key=lambda parse: parse[0]) for view in views] for views in z]
    expected = np.log([[parse[0] for parse in views] for views in best]) + log_priors

    scores, best_views, derivations = Parser(grammar).score_views(z, log_priors, traced=True)
    np.testing.assert_allclose(scores, expected, atol=1e-3)
    assert best_views == expected.argmax(axis=1).tolist()
    assert len(set(best_views)) > 1
    for views, view, derivation in zip(best, best_views, derivations, strict=True):
        assert (derivation.start, [tuple(node) for node in derivation.nodes.tolist()]) == tuple(views[view][1:])


@pytest.mark.parametrize("count", [31, 32, 33, 70])
def test_a_closed_curve_scores_the_same_from_any_start(count):
    rng = np.random.default_rng(count)
    parser, z = Parser(naive.random_grammar(rng, closed=True)), naive.random_points(rng, count)
    counts, moved = parser.counts(z), parser.counts(np.roll(z, 13) * (2 - 1j) + 5)
    assert moved.log_likelihood == pytest.approx(counts.log_likelihood, abs=2e-3)
    np.testing.assert_allclose(moved.rules, counts.rules, atol=2e-2)
    assert counts.lexical.sum() == pytest.approx(count, rel=1e-3)


def test_bands_that_leave_no_parse_are_dropped():
    rng = np.random.default_rng(0)
    grammar, z = naive.random_grammar(rng, closed=True), naive.random_points(rng, 20)
    assert Parser(replace(grammar, bands=grammar.bands / 100)).log_likelihood(z) == Parser(grammar).log_likelihood(z)


def test_a_length_that_the_grammar_cannot_derive_is_an_error():
    rng = np.random.default_rng(0)
    grammar = naive.random_grammar(rng, closed=True)
    segments_only = replace(grammar, rules=grammar.rules.take(np.arange(0)), lexical=np.ones(3))
    with pytest.raises(NoParse, match="no curve of 5 points"):
        Parser(segments_only).best(naive.random_points(rng, 5))


def test_the_likelihood_of_triangles_integrates_to_their_probability():
    """Centred Gaussian points are uniform under Kendall's measure, whose volume for triangles is 3π."""
    rng = np.random.default_rng(1)
    grammar = naive.random_grammar(rng, closed=False)
    parser, rules = Parser(grammar), grammar.rules
    two_segments = np.bincount(
        rules.parent, rules.probability * grammar.lexical[rules.left] * grammar.lexical[rules.right]
    )
    mean = np.mean([np.exp(parser.log_likelihood(naive.random_points(rng, 3))) for _ in range(3000)])
    assert mean * 3 * np.pi == pytest.approx(two_segments[grammar.starts.left] @ grammar.starts.probability, rel=0.1)
