"""From a draft to an aspect: EM for the nodes' and the triplets' parameters, then the weighing of the evidence."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapegram.detection.keypoints.bag_of_words import WORDS, box_around
from shapegram.detection.keypoints.drafts import Alignment, Corpus, Draft, contrasted
from shapegram.detection.keypoints.keypoint_grammar import Aspect
from shapegram.detection.keypoints.lattices import BINS, SIDE
from shapegram.detection.keypoints.triplets import AspectParse, Triplets, junction_tree, parse_aspect
from shapegram.detection.keypoints.voting import Pose, PoseSearch
from shapegram.detection.keypoints.weighing import weigh

EM_ROUNDS = 2
CELL_CENTRES = (np.arange(SIDE) + 1j * np.arange(SIDE)[:, None]).ravel() - (SIDE - 1) / 2 * (1 + 1j)


class Fitted(NamedTuple):
    """An aspect, with the log-odds that it gives the corpus's photographs and negatives when fitted without them."""

    aspect: Aspect
    photos: np.ndarray
    negatives: np.ndarray


def fit_aspect(
    alignment: Alignment, share: np.ndarray, corpus: Corpus, histogram: Callable[[Pose, np.ndarray], np.ndarray] | None
) -> Fitted:
    """`share` is its responsibility for each photograph. Without a `histogram` of a pose's box, words get no weight."""
    weights = share * alignment.membership + 1e-6
    draft, triplets, parses = _expectation_maximisation(alignment, weights, corpus)
    nodes = draft.constellation(corpus.background)
    centres = _edge_centres(draft, corpus, weights.sum())
    box = box_around(nodes.places + centres)
    search, unaligned = PoseSearch([nodes]), corpus.everything[len(parses) :]

    def parse_negative(index: int) -> AspectParse:
        return parse_aspect(nodes, triplets, search.best(unaligned[index])[0].pose)

    every = parses + corpus.each(parse_negative, len(unaligned))

    if histogram:
        histograms = np.array(corpus.each(lambda index: histogram(every[index].pose, box), len(every)))
    else:
        histograms = np.zeros((len(every), 2 * WORDS))
    weighed = weigh(np.array([each.score for each in every]), histograms, share)
    aspect = Aspect(
        nodes=nodes,
        triplets=triplets,
        centres=centres,
        visibility=np.average([each.visible for each in parses[: len(share)]], axis=0, weights=weights).clip(max=1),
        share=min(float(share.mean()), 1),
        weights=weighed.weights,
    )
    return Fitted(aspect, *np.split(weighed.held_out, [len(share)]))


def _expectation_maximisation(
    alignment: Alignment, weights: np.ndarray, corpus: Corpus
) -> tuple[Draft, Triplets, list[AspectParse]]:
    order, parents = junction_tree(alignment.draft.places)
    places = alignment.draft.places[order]
    seen = np.tile(places, (len(alignment.poses), 1))
    triplets = Triplets.fit(parents, places, seen[:0], weights[:0])
    for _ in range(EM_ROUNDS):
        members = zip(corpus.everything, alignment.poses, seen, contrasted(weights, len(seen)), strict=False)
        draft = Draft(places, {photo: weight * corpus.whitened(pose, at) for photo, pose, at, weight in members})
        parses = _held_out_parses(draft, triplets, alignment, corpus)
        seen = np.array([each.places for each in parses])
        triplets = Triplets.fit(parents, places, seen[: len(weights)], weights)
    return draft, triplets, parses


def _held_out_parses(draft: Draft, triplets: Triplets, alignment: Alignment, corpus: Corpus) -> list[AspectParse]:
    everything = corpus.everything

    def held_out(index: int) -> AspectParse:
        return parse_aspect(draft.constellation(corpus.background, everything[index]), triplets, alignment.poses[index])

    return corpus.each(held_out, len(alignment.poses))


def _edge_centres(draft: Draft, corpus: Corpus, weight: float) -> np.ndarray:
    """Where in its window each node has more edges than the background, relative to the window's middle."""
    excess = np.linalg.solve(corpus.background.whitener.T, draft.total.T / weight).T.clip(0)
    mass = (excess.reshape(-1, SIDE * SIDE, BINS) ** 2).sum(axis=2) + 1e-12
    return mass @ CELL_CENTRES / mass.sum(axis=1)
