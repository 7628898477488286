"""The ways in which an outline can be shown to a grammar: as it is or in a mirror and, if open, from either end."""

import math
from typing import NamedTuple

import numpy as np

from vision.chart.chart import Chart
from vision.curves.preparation import Outline, mirrored
from vision.grammar.chart import Parser


class View(NamedTuple):
    """A *place* on a view is a share of the outline's length, in the view's own direction."""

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
        """Given the probability of a mirror image."""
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


def charts_of(parser: Parser, views: list[View], *, summed: bool) -> list[tuple[float, View, Chart]]:
    """Each possible view with its chart and its score, prior included, best first. The grammar has one label."""
    found = []
    for view in views:
        log_prior = view.log_prior(parser.grammar.mirror[0])
        if log_prior > -math.inf:
            chart = parser.chart(view.z, summed=summed)
            found.append((chart.score + log_prior, view, chart))
    # Rounded, so that a symmetric shape keeps its first view whatever the rounding errors.
    best = max(score for score, _, _ in found)
    return sorted(found, key=lambda entry: round(best - entry[0], 2))
