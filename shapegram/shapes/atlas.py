"""A label's example outlines, corresponded point for point, and their tie to its grammar.

A *position* is a point of the label's common template, from 0 to 1, and is homologous on every outline. A *place* is a
share of one outline's own length. The k-th point of every outline lies at the k-th even position.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from shapegram.geometry.procrustes import mean_shape, preshapes
from shapegram.geometry.resampling import arc_lengths, even_places
from shapegram.grammar.rules import START, SYMBOL, Derivation
from shapegram.grammar.views import View
from shapegram.kernels.warping import map_places
from shapegram.shapes.elastic import Reference, disorder, guess_from_pairs, pinned

PLAIN_POINTS, MARKED_POINTS = 128, 384
MATCHED_POINTS = 64
SLACK = 1 / 16
LANDMARK_SOURCES = 4

VOTE_BINS = 24
MAJORITY = 0.6


@dataclass(frozen=True, eq=False)
class Atlas:
    outlines: np.ndarray  # Complex (examples, points), centred and of unit radius, the way up that they were given.
    landmarks: dict[str, np.ndarray]  # Each one's position on each example, or NaN where it was not marked.
    closed: bool

    @cached_property
    def positions(self) -> np.ndarray:
        return even_places(self.outlines.shape[1], self.closed)

    @cached_property
    def places(self) -> np.ndarray:
        """The place of each point along its own outline, with shape (examples, points)."""
        return np.array([arc_lengths(z, self.closed)[: len(z)] for z in self.outlines])

    def at(self, positions: np.ndarray) -> np.ndarray:
        """The points of every outline at these positions, with shape (examples, positions)."""
        period = 1 if self.closed else None
        return np.array([np.interp(positions, self.positions, z, period=period) for z in self.outlines])

    @cached_property
    def typical(self) -> np.ndarray:
        """The Procrustes mean, the way up that most examples are."""
        return mean_shape(self.outlines)

    def landmark_positions(self) -> dict[str, np.ndarray]:
        """Each landmark's position on each example, with the usual one where it was not marked."""
        marks = self.landmarks.items()
        return {name: np.where(np.isnan(at), at[~np.isnan(at)][0], at) for name, at in marks}

    def correspond(self, view: View, guess: np.ndarray) -> np.ndarray:
        """The view's place at each position, refined from a guess by elastic matching to the most similar example."""
        nearest = int(self._likeness(view, guess).argmax())
        reference = self.reference(nearest)
        match = reference.match(view, map_places(reference.places, self.places[nearest], guess, self.closed), SLACK)
        return map_places(self.places[nearest], reference.places, match.places, self.closed)

    def views_that_obey(self, views: list[View], marks: Mapping[str, float]) -> list[View]:
        """Those in which a curve's own landmarks, given as places on its outline, lie most as the label's do."""
        at, places = self._shared(marks)
        if len(at) < (3 if self.closed else 1):
            return views
        faults: list[float] = [disorder(at, view.on_outline(places), self.closed) for view in views]
        if len(at) == 1:
            faults = [abs(view.on_outline(places) - at).item() for view in views]
        return [view for view, fault in zip(views, faults, strict=True) if fault == min(faults)]

    def correspond_through(self, view: View, marks: Mapping[str, float]) -> np.ndarray | None:
        """As `correspond`, through a curve's own landmarks. None if the label has none of them."""
        at, places = self._shared(marks)
        if not len(at):
            return None
        marked = view.on_outline(places)
        matched = self.correspond(view, guess_from_pairs(self.positions, at, marked, self.closed))
        return pinned(self.positions, matched, at, marked, self.closed)

    def _shared(self, marks: Mapping[str, float]) -> tuple[np.ndarray, np.ndarray]:
        names = [name for name in marks if name in self.landmarks]
        return np.array([self._usual_positions[name] for name in names]), np.array([marks[name] for name in names])

    @cached_property
    def _usual_positions(self) -> dict[str, float]:
        return {name: at[0] for name, at in self.landmark_positions().items()}

    def carry_landmarks(self, view: View, guess: np.ndarray) -> dict[str, float]:
        """Each landmark's place on the view. The most similar marked examples vote, weighted by their fit near it."""
        if not self.landmarks:
            return {}
        positions = np.array(list(self.landmarks.values()))
        ranked = np.argsort(-self._likeness(view, guess))
        marked = ~np.isnan(positions[:, ranked])
        voters = ranked[(marked & (marked.cumsum(axis=1) <= LANDMARK_SOURCES)).any(axis=0)]
        votes, misfits = np.full((2, len(positions), len(voters)), np.inf)
        for column, example in enumerate(voters):
            reference, has = self.reference(example, MARKED_POINTS // 2), ~np.isnan(positions[:, example])
            own = self.places[example]
            match = reference.jointed_match(view, map_places(reference.places, own, guess, self.closed), 2 * SLACK)
            marks = map_places(positions[has, example], self.positions, own, self.closed)
            votes[has, column] = map_places(marks, reference.places, match.places, self.closed)
            apart = abs(marks[:, None] - reference.places)
            nearby = np.exp(-((np.minimum(apart, 1 - apart) if self.closed else apart) ** 2) / 0.005)
            misfits[has, column] = nearby @ match.misfit / nearby.sum(axis=1)
        best = votes[np.arange(len(votes)), misfits.argmin(axis=1)][:, None]
        weights = ((misfits.min(axis=1, keepdims=True) + 1e-9) / (misfits + 1e-9)) ** 3
        offsets = np.where(weights > 0, votes, best) - best
        offsets = (offsets + 0.5) % 1 - 0.5 if self.closed else offsets
        places = best[:, 0] + np.average(offsets, axis=1, weights=weights)
        return dict(zip(self.landmarks, places.tolist(), strict=True))

    def _likeness(self, view: View, guess: np.ndarray) -> np.ndarray:
        return abs(self._conjugates @ view.at(guess))

    @cached_property
    def _conjugates(self) -> np.ndarray:
        return preshapes(self.outlines).conj()

    def reference(self, example: int, count: int = MATCHED_POINTS) -> Reference:
        if (example, count) not in self._references:
            self._references[example, count] = Reference(self.outlines[example], count, self.closed)
        return self._references[example, count]

    @cached_property
    def _references(self) -> dict[tuple[int, int], Reference]:
        return {}


class Anchors:
    """The position at which each symbol of a grammar begins, so that a parse gives a first correspondence."""

    def __init__(self, atlas: Atlas, symbols: int, parses: list[tuple[int, np.ndarray, Derivation]]) -> None:
        """Each of `parses` is the index of an example of the atlas, the places that were parsed, and their tree."""
        self.atlas = atlas
        turn = 2 * np.pi if atlas.closed else np.pi  # Stations are averaged as angles.
        votes = np.zeros((symbols, VOTE_BINS), complex)
        for example, places, derivation in parses:
            symbol, begins = _beginnings(derivation, places)
            angles = map_places(begins, atlas.places[example], atlas.positions, atlas.closed) * turn
            np.add.at(votes, (symbol, (angles * VOTE_BINS / (2 * np.pi)).astype(int) % VOTE_BINS), np.exp(1j * angles))
        # Some examples of a nearly symmetric shape are parsed the other way round, so the commonest position wins.
        pooled = votes + np.roll(votes, 1, axis=1) + np.roll(votes, -1, axis=1)
        winner = pooled[np.arange(symbols), abs(pooled).argmax(axis=1)]
        steady = abs(winner) > MAJORITY * abs(votes).sum(axis=1)
        self.positions = np.where(steady, np.angle(winner) % (2 * np.pi) / turn, np.nan)

    def guess(self, view: View, derivation: Derivation) -> np.ndarray:
        """The view's place at each of the atlas's positions, interpolated between the beginnings of its parts."""
        atlas = self.atlas
        symbol, begins = _beginnings(derivation, view.places)
        positions = self.positions[symbol]
        known = positions >= 0
        if known.any():
            return guess_from_pairs(atlas.positions, positions[known], begins[known], atlas.closed)
        # Every symbol is used in several places, as in a star, so the parse cannot tell where the template starts.
        reference = atlas.reference(0)
        return map_places(atlas.places[0], reference.places, reference.rigid_guesses(view, 1)[0], atlas.closed)


def _beginnings(derivation: Derivation, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each symbol of the tree, and the place where it begins. Runs of one symbol, as X → X X makes, count once."""
    symbol, start = derivation.nodes[:, SYMBOL], derivation.nodes[:, START]
    new = np.ones(len(symbol), bool)
    new[1:] = symbol[1:] != symbol[:-1]
    return symbol[new], places.take(start[new], mode="wrap")
