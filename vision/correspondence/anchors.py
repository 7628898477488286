"""The tie between a grammar and its atlas: the station at which each symbol begins, where it has just one."""

import numpy as np

from vision.correspondence.atlas import Atlas
from vision.correspondence.elastic import Reference, guess_from_pairs, through
from vision.grammar.grammar import START, SYMBOL, Derivation
from vision.grammar.views import View

GREATEST_SCATTER = 0.06


class Anchors:
    def __init__(self, atlas: Atlas, symbols: int, parses: list[tuple[int, np.ndarray, Derivation]]) -> None:
        """`parses` are of the atlas's examples: the example, the parsed places on it, and the tree."""
        self.atlas = atlas
        self._turn = 2 * np.pi if atlas.closed else 1  # Stations are averaged as angles.
        sums, counts = np.zeros(symbols, complex), np.zeros(symbols)
        for example, places, derivation in parses:
            symbol, begins = _beginnings(derivation, places)
            stations = through(begins, atlas.places[example], atlas.stations, atlas.closed)
            np.add.at(sums, symbol, np.exp(1j * self._turn * stations))
            np.add.at(counts, symbol, 1)
        steady = abs(sums) > counts * np.cos(self._turn * GREATEST_SCATTER)
        self.stations = np.where(steady, np.angle(sums) % (2 * np.pi) / self._turn, np.nan)

    def guess(self, view: View, derivation: Derivation) -> np.ndarray:
        """The view's places at the atlas's stations, as its parse has them."""
        atlas = self.atlas
        symbol, begins = _beginnings(derivation, view.places)
        stations = self.stations[symbol]
        known = stations >= 0
        if known.any():
            return guess_from_pairs(atlas.stations, stations[known], begins[known], atlas.closed)
        # Every symbol is used in several places, as in a star, so the parse cannot tell where the template starts.
        reference = Reference(atlas.outlines[0], len(atlas.stations), atlas.closed)
        return through(atlas.places[0], reference.places, reference.rigid_guesses(view, 1)[0], atlas.closed)


def _beginnings(derivation: Derivation, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each symbol of the tree, and the place where it begins. Runs of one symbol, as X → X X makes, count once."""
    symbol, start = derivation.nodes[:, SYMBOL], derivation.nodes[:, START]
    new = np.ones(len(symbol), bool)
    new[1:] = symbol[1:] != symbol[:-1]
    return symbol[new], places[start[new] % len(places)]
