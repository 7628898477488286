"""The triplet vocabulary (§3.1): triplets of keypoints that recur, which seed new aspects.

An entry is a cluster of triplets with like descriptors and the same triangle, whatever its position and size. Among
photographs that have one lattice each, its keypoints are upright. Among those with many, it may lie at any angle, and
only their orientation relative to the triangle counts.
"""

import numpy as np

from shapegram.keypoints.drafts import Alignment, Corpus, Draft, align, refit
from shapegram.keypoints.search import Pose

ENTRIES = 32
SIDES = 2.5, 5.5  # Of a triplet's triangle, in cells.
SEED_LEVELS = 5
CLUSTER = 0.25  # The share of the photographs whose nearest triplets join a cluster.


def triplet_vocabulary(corpus: Corpus, rng: np.random.Generator) -> list[Alignment]:
    """Clusters around triplets drawn at random, each with its nearest triplet in every photograph."""
    drawn = [_draw_triplet(corpus, rng) for _ in range(4 * ENTRIES)]
    # A triplet that stands out from the background is the more likely to be found again.
    centres = sorted(filter(None, drawn), key=lambda draft: -np.linalg.norm(draft.total, axis=1).min())[:ENTRIES]
    if not centres:
        return []
    clusters = []
    for nearest in align(centres, corpus):
        members = nearest.scores >= np.quantile(nearest.scores, 1 - max(CLUSTER, 3 / len(corpus.photos)))
        clusters.append(refit(nearest.draft.places, nearest.poses[: len(members)], members.astype(float), corpus))
    return align(clusters, corpus)


def _draw_triplet(corpus: Corpus, rng: np.random.Generator) -> Draft | None:
    photo = corpus.photos[rng.choice(len(corpus.photos))]
    lattice = photo[0]
    levels, places = lattice.locate(lattice.sites)
    level = int(rng.integers(SEED_LEVELS))
    places = places[levels == level]
    corners: list[complex] = []
    for _ in range(3):
        if not len(places):
            return None
        corners.append(rng.choice(places))
        distances = abs(places - corners[-1])
        places = places[(distances >= SIDES[0]) & (distances <= SIDES[1])]
    middle = np.rint(np.mean(corners))
    triangle = np.array(corners) - middle
    return Draft(triangle, {photo: corpus.whitened(Pose(lattice, level, middle, False), triangle)})
