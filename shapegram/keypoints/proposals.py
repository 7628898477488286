"""Proposing an aspect (§3.2): seeds from the triplet vocabulary are extended, and the weaker ones drop out."""

import numpy as np

from shapegram.keypoints.drafts import Alignment, Corpus, align, grow
from shapegram.keypoints.search import Pose
from shapegram.keypoints.vocabulary import triplet_vocabulary

# Proposals race: each round keeps so many, and grows them to so many nodes.
RACE_ROUNDS = ((8, 8), (6, 16), (4, 24), (2, 32), (2, 40))
MOST_NODES = RACE_ROUNDS[-1][1]
CENTRED_LEVELS = (2, 3, 4, 5)


def best_proposal(pool: Corpus, explained: np.ndarray, rng: np.random.Generator) -> Alignment:
    """The aspect that adds the most to the evidence by which the pool's photographs are already `explained`."""

    def best(proposals: list[Alignment], count: int) -> list[Alignment]:
        return sorted(proposals, key=lambda proposal: -np.maximum(proposal.evidence, explained).sum())[:count]

    proposals = triplet_vocabulary(pool, rng)
    for index, (survivors, nodes) in enumerate(RACE_ROUNDS):
        drafts = [grow(proposal.poses, proposal.membership, pool, nodes) for proposal in best(proposals, survivors)]
        if index == 1:
            evenly = np.ones(len(pool.photos))
            drafts += [grow(_centred(pool, level), evenly, pool, 2 * nodes) for level in CENTRED_LEVELS]
        if index >= 2:
            # A seed sets the size of the cells, and one that is too fine would reach only a part of the object.
            (leader,) = best(proposals, 1)
            coarser = [pose.coarser(2 if index == 2 else 1) for pose in leader.poses]
            drafts.append(grow(coarser, leader.membership, pool, nodes))
        proposals = align(drafts, pool) if drafts else []
    return best(proposals, 1)[0]


def _centred(pool: Corpus, level: int) -> list[Pose]:
    """Photographers tend to centre their subject, which aligns a class too varied for any one triplet to recur."""
    poses = []
    for lattice, *_ in pool.everything:
        _, rows, columns = lattice.levels[level]
        poses.append(Pose(lattice, level, complex(columns // 2 - 2, rows // 2 - 2), False))
    return poses
