"""The description-length prior over the structure of grammars (§5.3.1)."""

import math

from shapegram.grammar.grammar import Grammar

# The thesis encodes the abstract rules alone. A rule's midpoint, concentration and probability must be written too,
# or a second midpoint for each rule would come almost free.
PARAMETER_BITS = 16


def word_bits(grammar: Grammar) -> float:
    """The bits that name one symbol. The thesis rounds them up, which would pay for any move that takes 17 to 16."""
    return math.log2(max(len(grammar.symbols), 2))


def structure_bits(grammar: Grammar) -> float:
    """The length of the thesis's code for the symbols, the binary rules and the starting forms."""
    word = word_bits(grammar)
    words = 1 + 3 * len(grammar.rules.parent) + (1 + grammar.closed) * len(grammar.starts.left)
    return word * words + 2 * math.log2(word) + 2


def description_bits(grammar: Grammar) -> float:
    return structure_bits(grammar) + PARAMETER_BITS * len(grammar.rules.parent)


def rule_bits(grammar: Grammar) -> float:
    """What one more rule would add."""
    return 3 * word_bits(grammar) + PARAMETER_BITS
