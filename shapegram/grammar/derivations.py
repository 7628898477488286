"""Derivations: drawing one from a grammar (§2.4), and showing one as the nested tree that users get."""

import numpy as np

from shapegram.errors import LimitError
from shapegram.geometry.triangles import midpoint_of
from shapegram.grammar import midpoints
from shapegram.grammar.rules import END, MIDDLE, NONE, RULE, START, Derivation, Grammar
from shapegram.kernels.trees import HIDDEN, TOP, find_parents
from shapegram.results import Tree

# Past this many nodes every symbol takes its quickest way out, so that a recursive grammar's sample ends.
FREE_NODES = 4_000
MAX_NODES = 40_000

ROOT = "S"
MAX_DEPTH = 60  # JSON readers limit nesting. Deeper parts become children of their ancestor at this depth.


def derive(grammar: Grammar, rng: np.random.Generator, spread: float = 1.0) -> tuple[np.ndarray, Derivation]:
    """Complex points, the right way up, and their tree. `spread` scales the midpoints' scatter; 0 gives their modes."""
    derivation = _choose_rules(grammar, rng)
    branches = derivation.nodes[derivation.nodes[:, RULE] != NONE]
    rule = branches[:, RULE]
    places = grammar.rules.midpoint[rule]
    if spread:
        concentration = grammar.rules.concentration[rule] / spread**2
        places = midpoint_of(midpoints.sample(grammar.modes[rule], concentration, grammar.tail, rng))
    z = [0j] * (int(derivation.nodes[-1, END]) + 1)
    z[derivation.nodes[0, END]] = np.exp(1j * grammar.starts.axis[derivation.start])
    for (start, middle, end), place in zip(branches[:, START:].tolist(), places.tolist(), strict=True):
        z[middle] = z[start] + (z[end] - z[start]) * place
    return np.array(z[:-1] if grammar.closed else z), derivation


def _choose_rules(grammar: Grammar, rng: np.random.Generator) -> Derivation:
    start = int(rng.choice(len(grammar.starts.left), p=grammar.starts.probability / grammar.starts.probability.sum()))
    rules, position = grammar.rules, 0
    nodes: list[list[int]] = []
    # A symbol still to expand, or a node and the column that the current position belongs in.
    pending: list[tuple[int, int]] = [(int(s[start]), NONE) for s in (grammar.starts.right, grammar.starts.left)]
    pending = pending[not grammar.closed :]
    while pending:
        item, column = pending.pop()
        if column != NONE:
            nodes[item][column] = position
            continue
        if len(nodes) >= MAX_NODES:
            raise LimitError(f"a sample of this grammar has more than the limit of {MAX_NODES // 2:,} points")
        rule = _choose_rule(grammar, item, rng.random()) if len(nodes) < FREE_NODES else int(grammar.exits[item])
        nodes.append([item, rule, position, NONE, position + 1])
        if rule == NONE:
            position += 1
        else:
            node = len(nodes) - 1
            pending += [(node, END), (int(rules.right[rule]), NONE), (node, MIDDLE), (int(rules.left[rule]), NONE)]
    return Derivation(start, np.array(nodes, np.int32))


def _choose_rule(grammar: Grammar, symbol: int, chance: float) -> int:
    for rule in grammar.rules_of[symbol]:
        chance -= grammar.rules.probability[rule]
        if chance < 0:
            return rule
    return NONE if grammar.lexical[symbol] > 0 else grammar.rules_of[symbol][-1]


def as_tree(grammar: Grammar, derivation: Derivation, index_of: np.ndarray, *, backwards: bool = False) -> Tree:
    """`index_of` maps each parsed point to the caller's. `backwards` says that the caller's run the other way.

    A closed curve's two halves hang from a root "S". What a lengthening rule X → X X adds is no part, and is left out.
    """
    symbols, rules, starts, _, ends = np.ascontiguousarray(derivation.nodes.T, np.int64)
    parents = np.empty_like(symbols)
    find_parents(starts, ends, grammar.lengthens[symbols] | (rules == NONE), MAX_DEPTH - 1, parents)
    spans = index_of.take((ends, starts) if backwards else (starts, ends), mode="wrap")
    shown, whole, names = np.flatnonzero(parents != HIDDEN), int(spans[int(backwards), 0]), grammar.symbols
    trees: dict[int, Tree] = {TOP: {"symbol": ROOT, "start": whole, "end": whole, "children": []}}
    columns = np.array([shown, parents[shown], symbols[shown], *spans[:, shown]]).tolist()
    for node, parent, symbol, start, end in zip(*columns, strict=True):
        tree = trees[node] = {"symbol": names[symbol], "start": start, "end": end, "children": []}
        trees[parent]["children"].append(tree)
    for tree in trees.values() if backwards else ():
        tree["children"].reverse()
    return trees[TOP if grammar.closed else 0]
