"""Running the keypoint kernels once, so that no request waits for the compiler."""

import numpy as np

from shapegram.kernels.junction_tree import best_states
from shapegram.keypoints.features import DIMENSIONS, lattices_of
from shapegram.keypoints.search import Constellation, PoseSearch


def warm_up() -> None:
    noise = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    nodes = Constellation(np.array([0, 2, 2j]), np.ones((3, DIMENSIONS)), np.zeros(3), np.ones(3))
    PoseSearch([nodes]).best(lattices_of(noise))
    best_states(np.zeros((3, 1)), np.array([[0, 1]]), np.zeros((1, 1, 1, 1)))
