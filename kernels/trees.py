"""Loops over the nodes of one parse tree."""

import numpy as np

from shapegram.kernels.jit import brief_kernel

TOP, HIDDEN = -1, -2


@brief_kernel
def find_parents(starts: np.ndarray, ends: np.ndarray, is_leaf: np.ndarray, deepest: int, parents: np.ndarray) -> None:
    """For spans in preorder, give each its parent's index, or TOP. Those inside a leaf are HIDDEN.

    No span gets more than `deepest` ancestors: a deeper one hangs from the last of those.
    """
    path, depth, hidden_until = np.empty(deepest, np.int64), 0, starts[0]
    for node in range(len(starts)):
        if starts[node] < hidden_until:
            parents[node] = HIDDEN
            continue
        while depth and ends[path[depth - 1]] <= starts[node]:
            depth -= 1
        parents[node] = path[depth - 1] if depth else TOP
        if is_leaf[node]:
            hidden_until = ends[node]
        elif depth < deepest:
            path[depth] = node
            depth += 1
