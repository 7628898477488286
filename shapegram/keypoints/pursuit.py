"""Structure pursuit (§3.2): grow aspects from the vocabulary, and keep each that raises the score enough."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from shapegram.keypoints.drafts import Alignment, Corpus, align, grow
from shapegram.keypoints.proposals import MOST_NODES, best_proposal

POOL = 40  # Proposals are made on this many of the worst explained photographs,
POOL_NEGATIVES = 20
NEGATIVES = 48
LEAST_MEMBERS = 6.0  # An aspect after the first must be the best one for so many,
LEAST_RISE = 0.45  # and raise the score by so many nats a photograph,
EXPLAINED = 12.0  # counting no photograph for more than this.
UNLIKE = 0.5  # Two groups are different aspects if they agree less than this share of how each agrees within.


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
    """Without the aspects that later ones have made needless."""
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
