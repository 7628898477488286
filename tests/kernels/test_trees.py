import numpy as np
import pytest

from shapegram.kernels.trees import HIDDEN, TOP, find_parents


def random_spans(rng, start, end):
    """A binary tree over the segments, in preorder."""
    if end - start == 1:
        return [(start, end)]
    middle = int(rng.integers(start + 1, end))
    return [(start, end), *random_spans(rng, start, middle), *random_spans(rng, middle, end)]


def plain_parents(spans, is_leaf, deepest):
    parents = []
    for node, (start, end) in enumerate(spans):
        ancestors = [other for other, (low, high) in enumerate(spans[:node]) if low <= start and end <= high]
        parents.append(HIDDEN if is_leaf[ancestors].any() else [TOP, *ancestors[:deepest]][-1])
    return parents


@pytest.mark.parametrize("deepest", [2, 50])
@pytest.mark.parametrize("seed", range(5))
def test_parents_match_the_enclosing_spans(seed, deepest):
    rng = np.random.default_rng(seed)
    spans = random_spans(rng, 5, 20) + random_spans(rng, 20, 40)
    starts, ends = np.array(spans).T.copy()
    is_leaf, parents = (ends - starts == 1) | (rng.random(len(spans)) < 0.15), np.empty(len(spans), np.int64)
    find_parents(starts, ends, is_leaf, deepest, parents)
    assert parents.tolist() == plain_parents(spans, is_leaf, deepest)
