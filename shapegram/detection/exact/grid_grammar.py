"""A grammar cut down to what a grid can show: acyclic, with its straightest parts as single segments."""

import heapq
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from shapegram.geometry.polygons import longer_side
from shapegram.grammar.rules import Grammar
from shapegram.grammar.yields import Yields, distance_from_chord

RARE = 0.1  # A choice that is less likely than this, against the likeliest, is left out.
MAX_CHOICES = 3
RULES_PER_SEGMENT = 2
# The Bernoulli model counts each step along an edge as fresh evidence, which would swamp the shape.
STIFFENING = 4.0
FINEST_DETAIL = 0.008  # A part that strays less than this share of the shape's size from its chord is a segment.


class Split(NamedTuple):
    """A binary rule. Its children are indices of parts, and `cost` is −log of its probability."""

    left: int
    right: int
    cost: float
    midpoint: complex
    concentration: float


@dataclass
class Part:
    """One use of a symbol: a segment at `line_cost`, or one of its `splits`. A starting form has only `sides`."""

    symbol: str
    line_cost: float = 0
    splits: list[Split] = field(default_factory=list)
    sides: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class GridGrammar:
    """`parts` has children before parents, and the starting form last.

    `outline` is the commonest shape, the right way up, when the starting form's two points are 0 and `axis`.
    """

    parts: list[Part]
    axis: complex
    outline: np.ndarray
    mirrored: bool = False

    def in_a_mirror(self) -> "GridGrammar":
        """Left and right are swapped, and so is the direction of travel, so that outlines still run clockwise."""
        parts = [replace(part, splits=[_reflected(split) for split in part.splits]) for part in self.parts]
        return GridGrammar(parts, self.axis.conjugate(), (self.axis - self.outline[::-1]).conj(), not self.mirrored)


def grid_grammars(grammar: Grammar, segments: int) -> list[GridGrammar]:
    """One for each likely starting form of a label's grammar, with about `segments` segments to a shape."""
    yields = Yields(grammar)
    likeliest = np.argsort(-grammar.starts.probability, kind="stable").tolist()
    return [_unfolded(grammar, yields, start, segments) for start in _likely(likeliest, grammar.starts.probability)]


def _likely(likeliest_first: list[int], probability: np.ndarray) -> np.ndarray:
    choices = np.array(likeliest_first[:MAX_CHOICES], int)
    return choices[probability[choices] >= RARE * probability[choices].max(initial=0)]


def _unfolded(grammar: Grammar, yields: Yields, start: int, segments: int) -> GridGrammar:
    """Split the part that strays furthest from its chord, again and again, until the segments are spent."""
    rules, axis = grammar.rules, np.exp(1j * grammar.starts.axis[start])
    outline = axis * np.concatenate(yields.of_start(start))
    parts = [Part("S")]
    waiting: list[tuple[float, int, int, float, float]] = []

    def add(symbol: int, chord: float, chance: float) -> int:
        curves = [np.concatenate(yields.of_rule(rule)) for rule in _likely(yields.rules_of[symbol], rules.probability)]
        detail = chord * max(map(distance_from_chord, curves), default=0)
        if detail > FINEST_DETAIL and grammar.lexical[symbol] < 1 - RARE:
            heapq.heappush(waiting, (-detail, len(parts), symbol, chord, chance))
        parts.append(Part(grammar.symbols[symbol]))
        return len(parts) - 1

    sides = (grammar.starts.left[start], grammar.starts.right[start])[: 1 + grammar.closed]
    parts[0].sides = tuple(add(side, 1 / float(longer_side(outline)), 1) for side in sides)
    spent, rule_count = float(len(sides)), 0
    while waiting and round(spent) < segments and rule_count < RULES_PER_SEGMENT * segments:
        _, index, symbol, chord, chance = heapq.heappop(waiting)
        part, lexical = parts[index], grammar.lexical[symbol]
        part.line_cost = -np.log(lexical) if lexical > RARE else np.inf
        children: dict[tuple[int, int], tuple[int, int]] = {}
        chosen = _likely(yields.rules_of[symbol], rules.probability)
        shares = (1 - lexical) * rules.probability[chosen] / rules.probability[chosen].sum()
        for rule, share in zip(chosen, shares, strict=True):
            left, right, m = rules.left[rule], rules.right[rule], complex(rules.midpoint[rule])
            if (left, right) not in children:  # Several midpoints of one rule share its children.
                reach = chance * shares[(rules.left[chosen] == left) & (rules.right[chosen] == right)].sum()
                children[left, right] = add(left, chord * abs(m), reach), add(right, chord * abs(1 - m), reach)
            part.splits.append(Split(*children[left, right], -np.log(share), m, STIFFENING * rules.concentration[rule]))
        spent, rule_count = spent + chance, rule_count + len(chosen)
    return GridGrammar(_children_first(parts), complex(axis), outline)


def _children_first(parts: list[Part]) -> list[Part]:
    last = len(parts) - 1
    for part in parts:
        part.sides = tuple(last - side for side in part.sides)
        part.splits = [split._replace(left=last - split.left, right=last - split.right) for split in part.splits]
    return parts[::-1]


def _reflected(split: Split) -> Split:
    return split._replace(left=split.right, right=split.left, midpoint=1 - split.midpoint.conjugate())
