from dataclasses import replace

import numpy as np
import pytest

from shapegram.errors import LimitError
from shapegram.grammar.derivations import FREE_NODES, MAX_DEPTH, as_tree, derive
from shapegram.grammar.document import read_grammar
from tests.library import naive
from tests.library.grammar.test_document import KITE


def with_rules(rules):
    return read_grammar(KITE | {"starts": [{"rhs": ["X"]}], "rules": rules})


def test_with_no_spread_the_points_are_the_modes():
    z, _ = derive(read_grammar(KITE), np.random.default_rng(0), 0)
    np.testing.assert_allclose(z, [0, 0.3 - 0.4j, 1, 0.7 + 0.4j])


def test_a_seed_fixes_the_sample():
    grammar = naive.random_grammar(np.random.default_rng(0), closed=True)
    first, again, other = (derive(grammar, np.random.default_rng(seed))[0].tolist() for seed in (4, 4, 5))
    assert first == again != other


def test_rules_are_drawn_with_their_probabilities():
    split = {"lhs": "X", "rhs": ["X", "X"], "midpoint": [0.5, 0.1], "probability": 0.25}
    grammar, rng = with_rules([split, {"lhs": "X", "probability": 0.75}]), np.random.default_rng(0)
    assert np.mean([len(derive(grammar, rng)[0]) - 1 for _ in range(2000)]) == pytest.approx(0.75 / 0.5, rel=0.05)


def test_a_grammar_that_would_grow_for_ever_ends_and_has_a_shallow_tree():
    split = {"lhs": "X", "rhs": ["X", "Y"], "midpoint": [0.9, 0.01], "probability": 1 - 1e-9}
    grammar = with_rules([split, {"lhs": "X", "probability": 1e-9}, {"lhs": "Y"}])
    z, derivation = derive(replace(grammar, tail=3.0), np.random.default_rng(0))
    assert len(z) == FREE_NODES + 2
    tree, depth = as_tree(grammar, derivation, np.arange(len(z))), 0
    while tree["children"]:
        tree, depth = tree["children"][0], depth + 1
    assert depth < MAX_DEPTH


def test_a_sample_too_large_to_make_is_refused():
    doubling = [{"lhs": "X" * i, "rhs": ["X" * (i + 1)] * 2, "midpoint": [0.5, 0.2]} for i in range(1, 40)]
    with pytest.raises(LimitError, match="20,000 points"):
        derive(with_rules([*doubling, {"lhs": "X" * 40}]), np.random.default_rng(0))
