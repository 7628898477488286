"""Grammars built by hand (§2.2, §2.5), which show optional parts, shared parts, choices and self-similarity."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np

from shapegram.grammar.document import grammar_document
from shapegram.grammar.rules import NONE, Grammar, Rules, Starts

LINE = "line"
FIRM = 4000.0
TAIL = 8.0
SHORTENING = 1e-4  # Any part may be one segment, so that even a curve of few points has a parse (§2.7).
LENGTHENING = 0.3  # Below one half, so that samples end.

Step = tuple[float, float] | str

JOINTED = 1500.0  # The concentration of a part that swings.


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


def hand() -> Grammar:
    """One finger, used four times, and a thumb that four hands in ten lack."""
    builder = GrammarBuilder()
    builder.part("finger", (0, 0), (0.05, -2.7), (0.5, -3.2), (0.95, -2.7), (1, 0), concentration=2 * JOINTED)
    builder.part("two fingers", (0, 0), "finger", (0.95, -0.1), (1.4, -0.1), "finger", (2.35, 0))
    builder.part("fingers", (0, 0.3), "two fingers", (2.3, -0.1), (2.75, -0.1), "two fingers", (5, 0.4))
    builder.part("thumb", (0.2, 3.4), (-2.3, 1.2), (-2.3, 0.5), (-1.6, 0.4), (0, 1.7), weight=6, concentration=JOINTED)
    builder.part("thumb", (0.2, 3.4), (0.03, 2.55), (0, 1.7), weight=4)
    builder.part("wrist", (4.8, 3.4), (4, 5.2), (1, 5.2), (0.2, 3.4))
    builder.part("palm", (5, 0.4), (4.8, 3.4), "wrist", (0.2, 3.4), "thumb", (0, 1.7), (0, 0.3))
    return builder.closed("hand", "fingers", "palm", resolution=96, mirror=0.01)


def figure() -> Grammar:
    """A person in trousers or a skirt, with one arm and one leg that are each used twice."""
    builder = GrammarBuilder()
    builder.part("head", (-0.35, 0), (-0.8, -0.7), (-0.6, -1.5), (0, -1.8), (0.6, -1.5), (0.8, -0.7), (0.35, 0))
    builder.part("arm", (0, 0), (0.2, -3), (0.55, -3.4), (0.9, -3), (1.1, 0), concentration=2 * JOINTED)
    builder.part("shoulders", (-1.4, -3.2), (-0.35, -3.5), "head", (0.35, -3.5), (1.4, -3.2))
    left_arm, right_arm = ((-1.05, -2.2), "arm", (-1.4, -3.2)), ((1.4, -3.2), "arm", (1.05, -2.2))
    builder.part("upper body", (-1, 0), *left_arm, "shoulders", *right_arm, (1, 0))
    builder.part("leg", (0, 0), (0.15, -3), (0.85, -3), (1, 0))
    builder.part("lower body", (1, 0), (1.3, 0.9), "leg", (0, 1.1), "leg", (-1.3, 0.9), (-1, 0))
    builder.part("hem", (2, 2.8), (0.9, 2.85), "leg", (0.2, 2.9), (-0.2, 2.9), "leg", (-0.9, 2.85), (-2, 2.8))
    builder.part("lower body", (1, 0), (2, 2.8), "hem", (-2, 2.8), (-1, 0))
    return builder.closed("figure", "upper body", "lower body", resolution=96)


def sierpinski(levels: int = 4) -> Grammar:
    """The arrowhead curve A → B A B, B → A B A, whose noise at fine levels leaves the whole in shape."""
    builder = GrammarBuilder()
    rise = np.sqrt(3) / 4
    for level in range(1, levels + 1):
        for name, other, y in (("arch", "bowl", -rise), ("bowl", "arch", rise)):
            side, top = ([f"{part} {level - 1}"] if level > 1 else [] for part in (other, name))
            whole = "sierpinski" if (name, level) == ("arch", levels) else f"{name} {level}"
            builder.part(whole, (0, 0), *side, (0.25, y), *top, (0.75, y), *side, (1, 0))
    return builder.open("sierpinski", resolution=3**levels + 1, mirror=0.5).trimmed()


def example_grammars() -> dict[str, dict[str, Any]]:
    """The document of each example, by its name."""
    return {build.__name__: grammar_document(build()) for build in (hand, figure, sierpinski)}
