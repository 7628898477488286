"""The best assignment of an aspect's nodes to the keypoints around a pose. Any node may be missing."""

from typing import NamedTuple

import numpy as np

from shapegram.kernels.junction_tree import best_states
from shapegram.keypoints.search import SLACK, Constellation, Pose, level_priors
from shapegram.keypoints.triplets import Triplets

MOVES = np.array([column + 1j * row for row in (-1, 0, 1) for column in (-1, 0, 1)])
CANDIDATES = 3
# Neighbouring triplets share most of their evidence, so each counts for less than its whole log density.
SHAPE_WEIGHT = 0.15
ANCHORING = 0.6  # The share of the search's slack that still holds a node to the pose.


class AspectParse(NamedTuple):
    score: float
    pose: Pose
    places: np.ndarray  # In the constellation's frame. A missing node stays at its own place.
    visible: np.ndarray


def parse_aspect(nodes: Constellation, triplets: Triplets, pose: Pose) -> AspectParse:
    places = nodes.places[:, None] + MOVES
    descriptors, present = pose.observe(places.ravel())
    responses = (descriptors.reshape(*places.shape, -1) @ nodes.filters[:, :, None])[..., 0]
    gains = responses + nodes.biases[:, None] - ANCHORING * SLACK * np.outer(nodes.spreads, abs(MOVES) ** 2)
    gains[~present.reshape(places.shape)] = -np.inf

    # State 0 is "missing": it gains nothing, and the triplets through it use the place that the pose gives it.
    rows = np.arange(len(places))
    likeliest = rows[:, None], np.argsort(-gains, axis=1)[:, :CANDIDATES]
    candidates = np.column_stack([nodes.places, places[likeliest]])
    gains = np.column_stack([np.zeros(len(places)), gains[likeliest]])
    shapes = SHAPE_WEIGHT * nodes.spreads.mean() * triplets.scores(candidates)
    score, states = best_states(gains, triplets.parents, shapes)
    return AspectParse(
        score + nodes.spreads.sum() * level_priors(pose.lattice)[pose.level], pose, candidates[rows, states], states > 0
    )
