"""Typicality under a hand-built grammar, whose own samples stand in for training curves."""

import functools
from typing import Any

import numpy as np

from shapegram.classification.typicality import likelihood_typicality
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical
from shapegram.geometry.procrustes import procrustes_distances
from shapegram.grammar.derivations import derive
from shapegram.grammar.views import view_preshapes
from shapegram.shapes.label_model import LabelModel

USUAL_SAMPLES = 60


def typicality_among_samples(label: LabelModel, outline: Outline, log_likelihood: float) -> float:
    """Straight lines are so likely that a square would pass for a hand, so the way to the nearest sample counts too."""
    likelihoods, shapes, nearness = _samples_of(label)
    if not len(nearness):
        return likelihood_typicality(log_likelihood, likelihoods)
    own = _nearness(procrustes_distances(view_preshapes(outline), shapes, outline.closed).min())
    return min(likelihood_typicality(log_likelihood, likelihoods), likelihood_typicality(own, nearness))


@functools.lru_cache(maxsize=256)
def _samples_of(label: LabelModel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For a hand-built label's own samples: their scores, their preshapes, and how near each is to another."""
    rng, closed = np.random.default_rng(0), label.grammar.closed
    drawn = [derive(label.grammar, rng)[0] for _ in range(USUAL_SAMPLES)]
    outlines = [canonical(Curve(z, closed)) for z in drawn if len(z) > 1 + closed]
    scores = np.array([label.score_if_any(outline)[0] for outline in outlines])
    views = [view_preshapes(outline) for outline in outlines]
    shapes = np.array([own[0] for own in views])
    compared = range(len(views)) if len(views) > 1 else ()  # A lone sample has no other to be near.
    apart = [procrustes_distances(views[at], np.delete(shapes, at, 0), closed).min() for at in compared]
    return scores[scores > -np.inf], shapes, _nearness(np.array(apart))


def _nearness(squared_distance: Any) -> Any:
    """On about the scale of a log-likelihood."""
    return -40 * np.log(squared_distance + 1e-3)
