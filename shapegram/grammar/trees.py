"""A derivation as the nested tree that users get."""

import numpy as np

from shapegram.grammar.grammar import NONE, Derivation, Grammar
from shapegram.kernels.trees import HIDDEN, TOP, find_parents
from shapegram.results import Tree

ROOT = "S"
MAX_DEPTH = 60  # JSON readers limit nesting. Deeper parts become children of their ancestor at this depth.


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
