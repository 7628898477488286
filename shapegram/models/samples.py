"""New shapes drawn from a model, and each label's typical one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field

from shapegram.errors import InputError, LimitError
from shapegram.geometry.axes import FlatAxes
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.procrustes import standardised
from shapegram.grammar.derivations import derive
from shapegram.grammar.rules import Grammar
from shapegram.kernels.outlines import untangle
from shapegram.shapes.label_model import LabelModel

SIZE = 100.0  # The root mean square distance of a drawn shape's points from its centre.
MAX_TOTAL_POINTS = 500_000
TRIES = 6
CORE_SPREAD = 1.15
MOST_UNTANGLED_POINTS, MOST_CROSSINGS = 1000, 200


class SampleOptions(BaseModel):
    count: int = Field(ge=0)
    seed: int = Field(ge=0)
    raw: bool


def draw_samples(labels: Sequence[LabelModel], options: SampleOptions, axes: FlatAxes | None) -> list[Curve]:
    """Of each label in turn."""
    count, seed, raw = options.count, options.seed, options.raw
    rng, curves, points = np.random.default_rng(seed), [], 0
    sources = [own.grammar if raw else _without_tails(own.grammar) for own in labels[:count]]
    for index in range(count):
        turn = index % len(labels)
        curves.append(_curve(_draw(sources[turn], rng, raw), labels[turn], f"sample-{index + 1}", axes))
        points += len(curves[-1].points)
        if points > MAX_TOTAL_POINTS:
            raise LimitError(f"the samples pass the limit of {MAX_TOTAL_POINTS:,} points; ask for {index} or fewer")
    return curves


def typical_shape(label: LabelModel, axes: FlatAxes | None) -> Curve:
    """The mean of a label's corresponded outlines, with its landmarks."""
    return _curve(label.atlas.typical, label, label.name or "typical", axes, with_landmarks=True)


def _without_tails(grammar: Grammar) -> Grammar:
    """Heavy tails are there to forgive damage. Drawn from, they would damage nearly every sample somewhere."""
    if grammar.tail is None:
        return grammar
    rules = grammar.rules._replace(concentration=grammar.rules.concentration / CORE_SPREAD**2)
    return replace(grammar, tail=None, rules=rules)


def _draw(grammar: Grammar, rng: np.random.Generator, raw: bool) -> np.ndarray:
    """The least tangled of a few draws, untangled."""
    best = None
    for _ in range(TRIES):
        z, _ = derive(grammar, rng)
        if len(z) < 2 + grammar.closed:
            continue
        if raw or len(z) > MOST_UNTANGLED_POINTS:
            return z
        ring = np.append(z, z[: int(grammar.closed)])
        crossings = untangle(ring, MOST_CROSSINGS)
        if best is None or crossings < best[0]:
            best = crossings, ring[: len(z)]
        if not crossings:
            break
    if best is None:
        raise InputError("the grammar's samples are almost all bare lines; make its binary rules more probable")
    return best[1]


def _curve(
    z: np.ndarray, label: LabelModel, name: str, axes: FlatAxes | None, *, with_landmarks: bool = False
) -> Curve:
    z = SIZE * standardised(z)
    landmarks = {}
    if with_landmarks:
        atlas = label.atlas
        for mark, positions in atlas.landmark_positions().items():
            points = np.interp(positions, atlas.positions, z, period=atlas.closed or None)
            central = points[abs(points - points.mean()).argmin()]
            landmarks[mark] = central.real, central.imag
    return Curve(as_pairs(z), label.grammar.closed, name, label.name, landmarks, axes=axes)
