"""A derivation as the nested tree that users get."""

import numpy as np

from vision.grammar.grammar import END, NONE, RULE, START, SYMBOL, Derivation, Grammar
from vision.results import Tree

ROOT = "S"
MAX_DEPTH = 60  # JSON readers limit nesting. Deeper parts become children of their ancestor at this depth.


def as_tree(grammar: Grammar, derivation: Derivation, index_of: np.ndarray, *, backwards: bool = False) -> Tree:
    """`index_of` maps each parsed point to the caller's. `backwards` says that the caller's run the other way.

    A closed curve's two halves hang from a root "S". What a lengthening rule X → X X adds is no part, and is left out.
    """
    nodes = derivation.nodes
    is_segment = grammar.lengthens[nodes[:, SYMBOL]] | (nodes[:, RULE] == NONE)
    shown = np.ones(len(nodes), bool)
    shown[1:] = nodes[1:, START] >= np.maximum.accumulate(nodes[:, END] * is_segment)[:-1]
    symbols, _, starts, _, ends = nodes[shown].T
    firsts, lasts = (
        index_of.take(at, mode="wrap").tolist() for at in ((ends, starts) if backwards else (starts, ends))
    )
    whole, names = (lasts if backwards else firsts)[0], grammar.symbols
    root: Tree = {"symbol": ROOT, "start": whole, "end": whole, "children": []}
    path = [(np.inf, root["children"])]
    for symbol, first, last, start, end in zip(
        symbols.tolist(), firsts, lasts, starts.tolist(), ends.tolist(), strict=True
    ):
        while path[-1][0] <= start:
            path.pop()
        children: list[Tree] = []
        siblings = path[-1][1]
        siblings.insert(
            0 if backwards else len(siblings),
            {"symbol": names[symbol], "start": first, "end": last, "children": children},
        )
        if len(path) < MAX_DEPTH:
            path.append((end, children))
    return root if grammar.closed else root["children"][0]
