import functools
import math

import numpy as np
import pytest

from shapegram.errors import InputError, LimitError
from shapegram.grammar.strings import SequenceRequest, parse_sequence
from tests.library.naive import sparse_family

RUNS = [{"lhs": "S", "rhs": ["S", "S"], "cost": 0.7}, {"lhs": "S", "token": "a", "cost": 0.1}]


def random_problem(seed, length):
    rng = np.random.default_rng(seed)
    rules = [{"lhs": x, "token": t, "cost": rng.uniform(0, 3)} for x in "SAB" for t in "ab"]
    rules += [{"lhs": x, "rhs": list(rng.choice(list("SAB"), 2)), "cost": rng.uniform(-1, 3)} for x in "SSSAABB"]
    return {"tokens": list(rng.choice(list("ab"), length)), "rules": rules}


def plain_cky(tokens, rules, family=None):
    @functools.cache
    def cost(symbol, i, k):
        own = [rule for rule in rules if rule["lhs"] == symbol]
        found = [rule["cost"] for rule in own if k == i + 1 and rule.get("token") == tokens[i]]
        for j in (j for j in range(i + 1, k) if family is None or (i, j, k) in family):
            found += [r["cost"] + cost(r["rhs"][0], i, j) + cost(r["rhs"][1], j, k) for r in own if "rhs" in r]
        return min(found, default=math.inf)

    return cost("S", 0, len(tokens))


def cost_of_tree(spans, tokens, rules):
    """Reads the spans as a preorder, which fails unless they are one."""
    span = next(spans)
    own = [rule for rule in rules if rule["lhs"] == span["symbol"]]
    if span["end"] == span["start"] + 1:
        return span, min(rule["cost"] for rule in own if rule.get("token") == tokens[span["start"]])
    (left, a), (right, b) = cost_of_tree(spans, tokens, rules), cost_of_tree(spans, tokens, rules)
    assert (left["start"], left["end"], right["end"]) == (span["start"], right["start"], span["end"])
    return span, a + b + min(rule["cost"] for rule in own if rule.get("rhs") == [left["symbol"], right["symbol"]])


@pytest.mark.parametrize("flexibility", [None, 4, 8, 64])
@pytest.mark.parametrize("length", [1, 2, 9, 33, 45])
def test_the_parse_is_the_cheapest_in_its_family(length, flexibility):
    problem = random_problem(length, length)
    found = parse_sequence(SequenceRequest(**problem, flexibility=flexibility))
    family = sparse_family(length, flexibility, False) if flexibility and flexibility < length else None
    assert found["cost"] == pytest.approx(plain_cky(**problem, family=family), abs=1e-4)
    assert len(found["spans"]) == 2 * length - 1
    assert cost_of_tree(iter(found["spans"]), **problem)[1] == pytest.approx(found["cost"])


def test_a_long_string_gets_its_exact_cost():
    found = parse_sequence(SequenceRequest(tokens=["a"] * 50_001, rules=RUNS))
    assert found["cost"] == pytest.approx(50_000 * 0.7 + 50_001 * 0.1, rel=1e-12)
    assert found["spans"][0] == {"symbol": "S", "start": 0, "end": 50_001}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"tokens": ["a", "z"]}, InputError, r"tokens\[1\] is 'z'"),
        ({"start": "T"}, InputError, "'T' has no rule"),
        ({"rules": RUNS[1:]}, InputError, "no parse from 'S'$"),
        ({"tokens": ["a"] * 5001, "flexibility": None}, LimitError, "5,000 for exact parsing"),
    ],
)
def test_errors_name_their_cause(change, error, message):
    with pytest.raises(error, match=message):
        parse_sequence(SequenceRequest(**{"tokens": ["a", "a"], "rules": RUNS} | change))


def test_a_parse_outside_the_family_points_to_flexibility():
    chain = [{"lhs": "S", "rhs": ["A", "S"]}, {"lhs": "S", "token": "a"}, {"lhs": "A", "token": "a"}]
    with pytest.raises(InputError, match="within flexibility 8"):
        parse_sequence(SequenceRequest(tokens=["a"] * 40, rules=chain))
    assert parse_sequence(SequenceRequest(tokens=["a"] * 40, rules=chain, flexibility=None))["cost"] == 0
