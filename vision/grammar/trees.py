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
    ends = index_of[nodes[:, (END, START) if backwards else (START, END)] % len(index_of)].tolist()
    whole = ends[0][backwards]
    root: Tree = {"symbol": ROOT, "start": whole, "end": whole, "children": []}
    path, path_ends, skip_until, lengthens = [root], [np.inf], 0, grammar.lengthens
    for (symbol, rule, start, end), (first, last) in zip(
        nodes[:, (SYMBOL, RULE, START, END)].tolist(), ends, strict=True
    ):
        if start < skip_until:
            continue
        while path_ends[-1] <= start:
            del path[-1], path_ends[-1]
        tree: Tree = {"symbol": grammar.symbols[symbol], "start": first, "end": last, "children": []}
        siblings = path[-1]["children"]
        siblings.insert(0 if backwards else len(siblings), tree)
        if rule == NONE or lengthens[symbol]:
            skip_until = end
        elif len(path) < MAX_DEPTH:
            path.append(tree)
            path_ends.append(end)
    return root if grammar.closed else root["children"][0]
