"""The ways in which an outline can be shown to a grammar: as it is or in a mirror and, if open, from either end."""

import math
from collections.abc import Sequence
from itertools import compress, groupby
from typing import NamedTuple

import numpy as np

from shapegram.geometry.outline import Outline, mirrored
from shapegram.geometry.procrustes import preshapes
from shapegram.geometry.resampling import even_places
from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import Derivation


class View(NamedTuple):
    """An outline's sampled points, in one of those ways. Its `places` are in the view's own direction."""

    outline: Outline
    z: np.ndarray
    places: np.ndarray
    mirrored: bool
    backwards: bool  # Whether it runs against the outline.

    def on_outline(self, places: np.ndarray) -> np.ndarray:
        return 1 - places if self.backwards else places

    def at(self, places: np.ndarray) -> np.ndarray:
        z = self.outline.at(self.on_outline(places))
        return -np.conj(z) if self.mirrored else z

    def log_prior(self, mirror: float) -> float:
        """The log probability of this view, given the probability of a mirror image."""
        chance = (mirror if self.mirrored else 1 - mirror) / (1 if self.outline.closed else 2)
        return math.log(chance) if chance > 0 else -math.inf


def views_of(outline: Outline, places: np.ndarray, *, mirrors: bool = True) -> list[View]:
    z = outline.at(places)
    views = [View(outline, z, places, False, False)]
    if outline.closed:
        if mirrors:
            views.append(View(outline, mirrored(z, True), np.concatenate([places[:1], 1 - places[:0:-1]]), True, True))
        return views
    views.append(View(outline, z[::-1], 1 - places[::-1], False, True))
    return views + [view._replace(z=mirrored(view.z, False), mirrored=True) for view in views if mirrors]


def view_preshapes(outline: Outline, count: int = 64, *, mirrors: bool = True) -> np.ndarray:
    """Each view at `count` even places, for Procrustes distances. The mirrored ones are the second half."""
    views = views_of(outline, even_places(count, outline.closed), mirrors=mirrors)
    return preshapes(np.array([view.z for view in views]))


class BestParse(NamedTuple):
    score: float
    view: View
    derivation: Derivation
    scores: list[tuple[float, View]]  # Of every possible view.


def possible(parser: Parser, views: list[View]) -> tuple[list[View], tuple[float, ...]]:
    """The views that a grammar of one label allows, and their log priors. Every score below includes these."""
    priors = [view.log_prior(parser.grammar.mirror[0]) for view in views]
    allowed = [prior > -math.inf for prior in priors]
    return list(compress(views, allowed)), tuple(compress(priors, allowed))


def best_score(parser: Parser, views: list[View]) -> tuple[float, View]:
    views, priors = possible(parser, views)
    scores, (best,), _ = parser.score_views(np.array([[view.z for view in views]]), np.array(priors))
    return float(scores[0, best]), views[best]


def best_parses(parser: Parser, curves: Sequence[list[View]]) -> list[BestParse]:
    """The best view and parse of each curve. Consecutive curves of the same size are parsed in one kernel call."""
    found = []
    for (_, priors), run in groupby((possible(parser, views) for views in curves), lambda c: (len(c[0][0].z), c[1])):
        alike = [views for views, _ in run]
        z = np.array([[view.z for view in views] for views in alike])
        scores, best_views, derivations = parser.score_views(z, np.array(priors), traced=True)
        for views, own, best, derivation in zip(alike, scores.tolist(), best_views, derivations, strict=True):
            found.append(BestParse(own[best], views[best], derivation, list(zip(own, views, strict=True))))
    return found


def log_likelihoods(parser: Parser, views: Sequence[View]) -> np.ndarray:
    """The log-likelihood of each view, summed over its parses. They may be of different curves."""
    runs = (np.array([[view.z] for view in run]) for _, run in groupby(views, lambda view: len(view.z)))
    found = np.concatenate([parser.score_views(z, np.zeros(1), summed=True).scores[:, 0] for z in runs])
    return found + [view.log_prior(parser.grammar.mirror[0]) for view in views]
