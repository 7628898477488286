"""Structure pursuit (§3.2): aspects grow from triplets that recur (§3.1), and each that raises the score is kept."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from shapegram.detection.keypoints.drafts import Alignment, Corpus, Draft, align, grow, refit
from shapegram.detection.keypoints.voting import Pose

POOL = 40  # Proposals are made on this many of the worst explained photographs,
POOL_NEGATIVES = 20
NEGATIVES = 48
LEAST_MEMBERS = 6.0  # An aspect after the first must be the best one for so many,
LEAST_RISE = 0.45  # and raise the score by so many nats a photograph,
EXPLAINED = 12.0  # counting no photograph for more than this.
UNLIKE = 0.5  # Two groups are different aspects if they agree less than this share of how each agrees within.

# Proposals race: each round keeps so many, and grows them to so many nodes.
RACE_ROUNDS = ((8, 8), (6, 16), (4, 24), (2, 32), (2, 40))
MOST_NODES = RACE_ROUNDS[-1][1]
CENTRED_LEVELS = (2, 3, 4, 5)

VOCABULARY_SIZE = 32
TRIPLET_SIDES = 2.5, 5.5  # Of a triplet's triangle, in cells.
SEED_LEVELS = 5
CLUSTER = 0.25  # The share of the photographs whose nearest triplets join a cluster.


def pursue(corpus: Corpus, most: int, rng: np.random.Generator, report: Callable[[float], None]) -> list[Alignment]:
    """Up to `most` aspects, aligned to the whole corpus. `report` hears the score of each structure that is kept."""
    whole = corpus.subset(np.arange(len(corpus.photos)), NEGATIVES)
    aspects: list[Alignment] = []
    explained = np.zeros(len(corpus.photos))
    # Proposals are random, so one failure does not show that nothing is left. At every angle, a retry is too dear.
    retries, failed = int(len(corpus.photos[0]) == 1), False
    while not aspects or (len(aspects) < most and retries >= 0 and _may_rise(explained)):
        # After a failure, all the photographs are tried again: a better aspect may replace the earlier ones.
        pool = _worst_explained(explained * (not failed), rng)
        proposal = best_proposal(corpus.subset(pool, POOL_NEGATIVES), explained[pool], rng)
        (aspect,) = align([proposal.draft], whole)
        for _ in range(2):
            weights = responsibilities([*aspects, aspect])[-1] * aspect.membership
            (aspect,) = align([grow(aspect.poses, weights, whole, MOST_NODES)], whole)
        better = np.maximum(explained, aspect.evidence)
        members = aspect.membership[aspect.evidence > explained].sum()
        if aspects and (members < LEAST_MEMBERS or not _rises(explained, better)):
            retries, failed = retries - 1, True
            continue
        aspects.append(aspect)
        explained, failed = better, False
        report(float(explained.mean()))
    for aspect in list(aspects):
        if len(aspects) < most and (halves := _split(aspect, whole)):
            aspects = [other for other in aspects if other is not aspect] + halves
    aspects = _pruned(aspects)
    return _shared_out(aspects, whole) if len(aspects) > 1 else aspects


def responsibilities(aspects: list[Alignment]) -> np.ndarray:
    """The chance (aspects, photographs) that the OR node chose each aspect."""
    return softmax(2 * np.array([aspect.scores for aspect in aspects]), axis=0)


def _rises(before: np.ndarray, after: np.ndarray) -> bool:
    return bool(after.clip(max=EXPLAINED).mean() - before.clip(max=EXPLAINED).mean() > LEAST_RISE)


def _may_rise(explained: np.ndarray) -> bool:
    return len(explained) >= 2 * LEAST_MEMBERS and _rises(explained, np.array(EXPLAINED))


def _split(aspect: Alignment, corpus: Corpus) -> list[Alignment]:
    """Two aspects, if this one is a double exposure: it fits two groups of photographs that are unlike each other."""
    members = np.flatnonzero(aspect.evidence > EXPLAINED / 3)
    if len(members) < 2 * LEAST_MEMBERS:
        return []
    seen = np.array([corpus.whitened(aspect.poses[index], aspect.draft.places).ravel() for index in members])
    centred = seen - seen.mean(axis=0)
    side = np.linalg.eigh(centred @ centred.T)[1][:, -1] > 0
    if min(side.sum(), (~side).sum()) < LEAST_MEMBERS:
        return []
    likeness = seen @ seen.T
    np.fill_diagonal(likeness, np.nan)
    within = [np.nanmean(likeness[half][:, half]) for half in (side, ~side)]
    if likeness[side][:, ~side].mean() > UNLIKE * np.mean(within):
        return []
    weights = [np.isin(np.arange(len(corpus.photos)), members[half]).astype(float) for half in (side, ~side)]
    return align([grow(aspect.poses, each, corpus, MOST_NODES) for each in weights], corpus)


def _pruned(aspects: list[Alignment]) -> list[Alignment]:
    """The aspects, without those that later ones have made needless."""
    for aspect in sorted(aspects, key=lambda each: each.evidence.sum()):
        others = [other for other in aspects if other is not aspect]
        rest = np.max([other.evidence for other in others], axis=0) if others else None
        if rest is not None and not _rises(rest, np.maximum(rest, aspect.evidence)):
            aspects = others
    return aspects


def _worst_explained(explained: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    order = np.argsort(explained, kind="stable")
    worst = order[: max(2 * len(order) // 5, int(2 * LEAST_MEMBERS))] if explained.any() else order
    return rng.permutation(worst)[:POOL]


def _shared_out(aspects: list[Alignment], corpus: Corpus) -> list[Alignment]:
    """One more round of EM, in which the early aspects give up the photographs that later ones explain better."""
    shares = zip(aspects, responsibilities(aspects), strict=True)
    return align(
        [grow(aspect.poses, share * aspect.membership, corpus, MOST_NODES) for aspect, share in shares], corpus
    )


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
    """A pose at the middle of each photograph. It aligns a class that is too varied for any one triplet to recur."""
    poses = []
    for lattice, *_ in pool.everything:
        _, rows, columns = lattice.levels[level]
        poses.append(Pose(lattice, level, complex(columns // 2 - 2, rows // 2 - 2), False))
    return poses


def triplet_vocabulary(corpus: Corpus, rng: np.random.Generator) -> list[Alignment]:
    """Clusters of triplets with like descriptors and the same triangle, whatever their position and size.

    Each grows around a triplet drawn at random, from its nearest triplet in every photograph. Among photographs with
    one lattice each, its keypoints are upright. Among those with many, it may lie at any angle.
    """
    drawn = [_draw_triplet(corpus, rng) for _ in range(4 * VOCABULARY_SIZE)]
    # A triplet that stands out from the background is the more likely to be found again.
    centres = sorted(filter(None, drawn), key=lambda draft: -np.linalg.norm(draft.total, axis=1).min())[
        :VOCABULARY_SIZE
    ]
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
        places = places[(distances >= TRIPLET_SIDES[0]) & (distances <= TRIPLET_SIDES[1])]
    middle = np.rint(np.mean(corners))
    triangle = np.array(corners) - middle
    return Draft(triangle, {photo: corpus.whitened(Pose(lattice, level, middle, False), triangle)})
