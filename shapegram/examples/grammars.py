"""Hand-built grammars that show optional parts, shared parts, choices and self-similarity (§2.2, §2.5)."""

from typing import Any

import numpy as np

from shapegram.examples.sketch import GrammarBuilder
from shapegram.grammar.document import grammar_document
from shapegram.grammar.grammar import Grammar

JOINTED = 1500.0  # The concentration of a part that swings.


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
