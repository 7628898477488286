import itertools

import numpy as np
import pytest

from shapegram.kernels.segmentation import cheapest_cut


@pytest.mark.parametrize("seed", range(6))
def test_the_cut_is_the_best_of_all_labellings(seed):
    rng = np.random.default_rng(seed)
    gain, right, down = rng.normal(0, 1.5, (3, 4)), rng.random((3, 3)), rng.random((2, 4))
    labellings = np.array(list(itertools.product([0, 1], repeat=12))).reshape(-1, 3, 4)
    worth = (
        (labellings * gain).sum(axis=(1, 2))
        - (abs(np.diff(labellings, axis=2)) * right).sum(axis=(1, 2))
        - (abs(np.diff(labellings, axis=1)) * down).sum(axis=(1, 2))
    )
    figure = cheapest_cut(gain, right, down, np.zeros((3, 4)), 2000)
    assert np.array_equal(figure > 0.5, labellings[worth.argmax()])
