import copy
import json

import numpy as np
import pytest

from shapegram.errors import InputError
from shapegram.grammar.document import grammar_document, read_grammar
from tests.library import naive

KITE = {
    "format": "shapegram",
    "version": 1,
    "kind": "shape",
    "starts": [{"rhs": ["top", "top"]}],
    "rules": [{"lhs": "top", "rhs": ["side", "side"], "midpoint": [0.3, -0.4]}, {"lhs": "side"}],
}


@pytest.mark.parametrize("closed", [False, True])
def test_a_grammar_round_trips_exactly(closed):
    grammar = naive.random_grammar(np.random.default_rng(3), closed=closed, tail=2.5)
    document = json.loads(json.dumps(grammar_document(grammar)))
    again = read_grammar(document)
    assert grammar_document(again) == document
    for own, other in zip([*grammar.rules, *grammar.starts], [*again.rules, *again.starts], strict=True):
        assert np.array_equal(own, other)
    assert (again.symbols, again.tail, again.closed) == (grammar.symbols, 2.5, closed)


def test_a_grammar_without_recursion_parses_at_its_own_number_of_points():
    grammar = read_grammar(KITE)
    assert (grammar.resolution, grammar.sampling) == (4, "optimal")


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("rules", 0, "rhs"), ["side", "nowhere"], r"rules\[0\].rhs: the symbol 'nowhere' has no rule"),
        (("rules", 0, "rhs"), ["top", "side"], "'top' never ends"),
        (("rules", 0, "rhs"), ["side"] * 3, r"rules\[0\].rhs"),
        (("rules", 0, "probability"), 0.5, "'top' sum to 0.5"),
        (("rules", 0, "concentration"), -1, r"rules\[0\].concentration.*it is -1"),
        (("rules", 0, "midpoint"), [float("nan"), 0], r"rules\[0\].midpoint\[0\]"),
        (("rules", 0, "kappa"), 1, r"rules\[0\].kappa"),
        (("rules", 1, "midpoint"), [0, 1], "both rhs and midpoint"),
        (("starts",), [{"rhs": ["top"]}, {"rhs": ["top", "top"]}], "mixes open"),
        (("starts",), [{"rhs": ["top"], "label": "a"}, {"rhs": ["top"]}], "label to every start"),
        (("starts", 0, "probability"), 0.2, "sum to 0.2"),
        (("bands",), {"top": [0.6, 0.4]}, "bands: 'top'"),
        (("mirror",), [0.5, 0.5], "one for each of the 1 labels"),
    ],
)
def test_a_fault_is_named(path, value, message):
    document = place = copy.deepcopy(KITE)
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(InputError, match=message):
        read_grammar(document)
