"""Build a grammar by hand, by drawing its parts (§2.5)."""

from collections import Counter
from itertools import pairwise

import numpy as np

from shapegram.grammar.grammar import NONE, Grammar, Rules, Starts

LINE = "line"
FIRM = 4000.0
TAIL = 8.0
SHORTENING = 1e-4  # Any part may be one segment, so that even a curve of few points has a parse (§2.7).
LENGTHENING = 0.3  # Below one half, so that samples end.

Step = tuple[float, float] | str


class GrammarBuilder:
    """A path is points (x, y), clockwise with y running down. A name between two points is the part that joins them.

    Two points with no name between them are joined by a straight line.
    """

    def __init__(self) -> None:
        self._rules: list[tuple[str, str, str, float, complex, float]] = []
        self._pieces: Counter[str] = Counter()
        for midpoint in (1 / 2, 1 / 3, 2 / 3):
            self._rules.append((LINE, LINE, LINE, 1, midpoint, FIRM))

    def part(self, name: str, *path: Step, weight: float = 1, concentration: float = FIRM) -> None:
        """Give a part one more form. Only the path's shape matters; `concentration` is that of its middle point."""
        self._split(name, name, *_legs(path), weight, concentration)

    def open(self, name: str, *, resolution: int, mirror: float = 0) -> Grammar:
        """The grammar of the open curves that the part `name` draws from left to right."""
        return self._grammar(name, name, None, resolution, mirror)

    def closed(self, label: str, there: str, back: str, *, resolution: int, mirror: float = 0) -> Grammar:
        """The grammar of the closed curves that go by the part `there` from left to right, and return by `back`."""
        return self._grammar(label, there, back, resolution, mirror)

    def _split(self, name: str, whole: str, z: list[complex], legs: list[str], weight: float, firmness: float) -> None:
        half = len(legs) // 2
        left = self._piece(whole, z[: half + 1], legs[:half])
        right = self._piece(whole, z[half:], legs[half:])
        self._rules.append((name, left, right, weight, (z[half] - z[0]) / (z[-1] - z[0]), firmness))

    def _piece(self, whole: str, z: list[complex], legs: list[str]) -> str:
        if len(legs) == 1:
            return legs[0]
        self._pieces[whole] += 1
        name = f"{whole}.{self._pieces[whole]}"
        self._split(name, whole, z, legs, 1, FIRM)
        return name

    def _grammar(self, label: str, left: str, right: str | None, resolution: int, mirror: float) -> Grammar:
        symbols = tuple(dict.fromkeys(rule[0] for rule in self._rules))
        columns = list(zip(*self._rules, strict=True))
        parents, lefts, rights = (np.array([symbols.index(name) for name in column]) for column in columns[:3])
        weights, midpoints, concentrations = map(np.array, columns[3:])
        lexical = np.where(np.array(symbols) == LINE, 1 - LENGTHENING, SHORTENING)
        probabilities = weights * ((1 - lexical) / np.bincount(parents, weights))[parents]
        start = (0, symbols.index(left), symbols.index(right) if right else NONE, 1.0, 0.0)
        return Grammar(
            symbols=symbols,
            lexical=lexical,
            bands=np.tile([0.0, 1.0], (len(symbols), 1)),
            rules=Rules(parents, lefts, rights, probabilities, midpoints, concentrations),
            starts=Starts(*(np.array([value]) for value in start)),
            labels=(label,),
            mirror=(mirror,),
            tail=TAIL,
            resolution=resolution,
        )


def _legs(path: tuple[Step, ...]) -> tuple[list[complex], list[str]]:
    """The path's points, and the part between each one and the next."""
    points = [complex(*step) for step in path if not isinstance(step, str)]
    legs = [after if isinstance(after, str) else LINE for step, after in pairwise(path) if not isinstance(step, str)]
    return points, legs
