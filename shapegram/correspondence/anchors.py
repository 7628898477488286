"""The tie between a grammar and its atlas: the position at which each symbol begins, where it has just one."""

import numpy as np

from shapegram.correspondence.atlas import Atlas
from shapegram.correspondence.elastic import guess_from_pairs
from shapegram.grammar.grammar import START, SYMBOL, Derivation
from shapegram.grammar.views import View
from shapegram.kernels.warping import map_places

BINS = 24
MAJORITY = 0.6


class Anchors:
    def __init__(self, atlas: Atlas, symbols: int, parses: list[tuple[int, np.ndarray, Derivation]]) -> None:
        """`parses` are of the atlas's examples: the example, the parsed places on it, and the tree."""
        self.atlas = atlas
        turn = 2 * np.pi if atlas.closed else np.pi  # Stations are averaged as angles.
        votes = np.zeros((symbols, BINS), complex)
        for example, places, derivation in parses:
            symbol, begins = _beginnings(derivation, places)
            angles = map_places(begins, atlas.places[example], atlas.positions, atlas.closed) * turn
            np.add.at(votes, (symbol, (angles * BINS / (2 * np.pi)).astype(int) % BINS), np.exp(1j * angles))
        # Some examples of a nearly symmetric shape are parsed the other way round, so the commonest position wins.
        pooled = votes + np.roll(votes, 1, axis=1) + np.roll(votes, -1, axis=1)
        winner = pooled[np.arange(symbols), abs(pooled).argmax(axis=1)]
        steady = abs(winner) > MAJORITY * abs(votes).sum(axis=1)
        self.positions = np.where(steady, np.angle(winner) % (2 * np.pi) / turn, np.nan)

    def guess(self, view: View, derivation: Derivation) -> np.ndarray:
        """The view's places at the atlas's positions, as its parse has them."""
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
