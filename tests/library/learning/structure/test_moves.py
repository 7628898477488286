from dataclasses import replace

import numpy as np
import pytest

from shapegram.examples.hand_built import GrammarBuilder, hand
from shapegram.grammar.derivations import derive
from shapegram.grammar.document import grammar_document, read_grammar
from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import NONE
from shapegram.grammar.yields import reused_parts
from shapegram.kernels.rings import resample
from shapegram.learning.structure import moves
from shapegram.learning.structure.affinities import affinities
from shapegram.learning.structure.posterior import PARAMETER_BITS, description_bits, structure_bits

SPIKE, BOX = ((0, 0), (0.5, -2), (1, 0)), ((0, 0), (0, -1), (1, -1), (1, 0))


def battlements(first=SPIKE, second=SPIKE, third=BOX):
    builder = GrammarBuilder()
    for name, path in {"a": first, "b": second, "c": third}.items():
        builder.part(name, *path)
    builder.part("wall", (0, 0), "a", (1, 0), "b", (2, 0.5), "c", (3, 0))
    return builder.open("wall", resolution=16)


def valid(grammar):
    """A document is refused unless each symbol's rules sum to one and end."""
    return read_grammar(grammar_document(grammar))


def chances(grammar, name):
    return sorted(grammar.rules.probability[grammar.rules_of[grammar.symbols.index(name)]].round(2))


def test_the_description_length_is_the_thesis_code_and_the_parameters():
    grammar = replace(hand(), symbols=tuple("abcdefghijklmnop"))
    rules = len(grammar.rules.parent)
    assert structure_bits(grammar) == 4 * (1 + 3 * rules + 2) + 2 * 2 + 2
    assert description_bits(grammar) == structure_bits(grammar) + PARAMETER_BITS * rules


def test_replacement_makes_a_reusable_part_at_no_cost_in_likelihood():
    grammar = battlements()
    shared = valid(moves.replaced(grammar, *map(grammar.symbols.index, "ab")))
    z, _ = derive(grammar, np.random.default_rng(0))
    assert {shared.symbols[x]: uses for x, uses in reused_parts(shared).items()} == {"b": 2}
    assert description_bits(shared) < description_bits(grammar)
    assert Parser(shared).log_likelihood(z) == pytest.approx(Parser(grammar).log_likelihood(z), abs=1e-2)


def test_merging_makes_a_choice_and_joins_rules_that_have_become_the_same():
    grammar = battlements()
    choice = valid(moves.merged(grammar, *map(grammar.symbols.index, "cb"), 0.25))
    assert chances(choice, "b") == [0.25, 0.75]
    assert chances(valid(moves.merged(grammar, *map(grammar.symbols.index, "ab"), 0.25)), "b") == [1]
    swapped, _ = derive(battlements(SPIKE, BOX, SPIKE), np.random.default_rng(0), 0)
    assert Parser(choice).log_likelihood(swapped) > Parser(grammar).log_likelihood(swapped) + 20


def test_deleting_a_rule_drops_what_only_it_used():
    grammar = hand()
    thumbless = valid(moves.without_rule(grammar, grammar.rules_of[grammar.symbols.index("thumb")][0]))
    assert set(grammar.symbols) - set(thumbless.symbols) == {"thumb.1", "thumb.2"}


def test_an_alternative_is_grafted_onto_a_symbol_or_onto_the_whole():
    grammar, builder = battlements(), GrammarBuilder()
    builder.part("dent", (0, 0), (0.5, 1), (1, 0))
    dent = replace(builder.open("dent", resolution=16), labels=grammar.labels)
    part = valid(moves.with_alternative(grammar, grammar.symbols.index("a"), dent, 0.3))
    assert chances(part, "a") == [0.3, 0.7]
    assert part.symbols == grammar.symbols
    whole = valid(moves.with_alternative(grammar, NONE, dent, 0.3))
    assert sorted(whole.starts.probability) == pytest.approx([0.3, 0.7])
    assert moves.without_start(whole, int(whole.starts.probability.argmin())).rule_count == grammar.rule_count


def test_the_divergence_points_to_the_part_that_looks_the_same():
    grammar, rng = battlements(), np.random.default_rng(0)
    replacing, _, uses = affinities(grammar, [resample(derive(grammar, rng)[0], 24, False) for _ in range(4)])
    a, b, c = map(grammar.symbols.index, "abc")
    assert uses[[a, b, c]] == pytest.approx(4, abs=0.05)
    assert replacing[a, b] == pytest.approx(0, abs=0.01)
    assert replacing[a, c] < -40


def test_outside_weights_point_to_the_parts_that_trade_places():
    grammar, rng = battlements(), np.random.default_rng(0)
    a, b, c = map(grammar.symbols.index, "abc")
    as_built = affinities(grammar, [derive(grammar, rng)[0] for _ in range(4)]).merging
    traded = affinities(grammar, [derive(battlements(SPIKE, BOX, SPIKE), rng)[0] for _ in range(4)]).merging
    assert as_built[b, c] < 0 < traded[b, c]
    assert traded[b, c] > traded[a, b] + 20
