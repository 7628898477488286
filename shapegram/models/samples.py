"""New shapes drawn from a model, and each label's typical one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, Field

from shapegram.errors import InputError, LimitError
from shapegram.geometry.axes import FlatAxes
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.procrustes import rotation, similarity, standardised
from shapegram.geometry.resampling import points_at
from shapegram.grammar.derivations import derive
from shapegram.grammar.rules import START, SYMBOL, Grammar
from shapegram.kernels.outlines import untangle
from shapegram.shapes.label_model import LabelModel

SIZE = 100.0  # The root mean square distance of a drawn shape's points from its centre.
MAX_TOTAL_POINTS = 600_000
TRIES = 6
FEWEST_KNOTS = 8
WARP_REACH, WARP_STIFFNESS = 1.6, 0.3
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
        z = None if raw else _with_margin(labels[turn], sources[turn], rng)
        z = _draw(sources[turn], rng, raw) if z is None else z
        curves.append(_curve(z, labels[turn], f"sample-{index + 1}", axes))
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


def _with_margin(label: LabelModel, grammar: Grammar, rng: np.random.Generator) -> np.ndarray | None:
    """A training outline, in all its detail, under the smooth warp of the plane that gives it a draw's form.

    The warp keeps thin parts thin, where the draw's own sides would cross. None if the label has no such outlines.
    """
    if label.fine_examples is None:
        return None
    z, (_, nodes) = derive(grammar, rng)
    positions = label.anchors.positions[nodes[:, SYMBOL]]
    _, first = np.unique(nodes[:, START], return_index=True)
    knots = first[positions[first] >= 0]
    if len(knots) < FEWEST_KNOTS:
        return None
    example = standardised(rng.choice(label.fine_examples).astype(complex))
    source, target = points_at(example, positions[knots] * len(example), True), z[nodes[knots, START] % len(z)]
    offsets = (target - target.mean()) / similarity(source, target) - (source - source.mean())
    kernel = np.exp(-(abs(np.concatenate([source, example])[:, None] - source) ** 2) / (2 * WARP_REACH**2))
    weights = np.linalg.solve(kernel[: len(source)] + WARP_STIFFNESS * np.eye(len(source)), offsets)
    warped = example + kernel[len(source) :] @ weights
    typical = label.atlas.typical
    ring = np.append(warped, warped[0]) * rotation(
        points_at(warped, label.atlas.positions * len(warped), True), typical
    )
    untangle(ring, MOST_CROSSINGS)
    return ring[:-1]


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
