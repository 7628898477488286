"""A grammar's typical shapes, each with the derivation that says how it may bend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from shapegram.geometry.polygons import tangents
from shapegram.geometry.procrustes import standardised
from shapegram.geometry.resampling import arc_lengths, even_places, points_at
from shapegram.grammar.derivations import derive
from shapegram.grammar.rules import END, MIDDLE, NONE, RULE, START, Derivation, Grammar
from shapegram.kernels.candidates import Skeleton
from shapegram.kernels.rings import resample
from shapegram.shapes.label_model import LabelModel

POINTS = 128
SHAPES = 32  # For all labels together, though each gets at least one.
DRAWS = 96
LIKE_EXAMPLES = 12
USUAL_SLACK = 0.1
NEIGHBOURS = 5
NEAR = 0.4  # Shapes farther apart than this, in radii, would blur into a shape that is neither.
SHORTEST_PART = 0.25  # In radii. A shorter part is one line.


@dataclass(frozen=True, eq=False)
class Template:
    """POINTS even points of unit radius about zero. Places are indices into them, and may be fractions."""

    z: np.ndarray
    label: int
    grammar: Grammar
    derivation: Derivation
    parsed: np.ndarray  # The place of each point of the derivation.
    skeleton: Skeleton
    joints: np.ndarray  # The place of each point of the skeleton.
    slack: float  # How far, in radii, the outlines of like examples stray from it.
    landmarks: dict[str, float]
    mirrored: bool = False

    @property
    def closed(self) -> bool:
        return self.grammar.closed

    @cached_property
    def corners(self) -> np.ndarray:
        """Each point's share of the outline's turning. Corners and tips are what chance imitates least."""
        ahead = tangents(self.z, self.closed)
        turning = abs(np.angle(np.roll(ahead, 3) * np.roll(ahead, -3).conj())) + 0.05
        return turning / turning.sum()

    @cached_property
    def winding(self) -> int:
        """1 if the outline runs from x towards y, and −1 if the other way, as a mirrored or hand-built one may."""
        return 1 if np.vdot(self.z, np.roll(self.z, -1)).imag >= 0 else -1

    def normals(self, z: np.ndarray) -> np.ndarray:
        """Unit vectors that point outwards from z, which is this template moved and bent."""
        return tangents(z, self.closed) * (-1j * self.winding)

    def mirror_image(self) -> "Template":
        """The template mirrored point for point, so that a closed outline then runs the other way round."""
        skeleton = self.skeleton._replace(midpoint=self.skeleton.midpoint.conj())
        return replace(self, z=-self.z.conj(), skeleton=skeleton, mirrored=not self.mirrored)


def typical_templates(labels: Sequence[LabelModel]) -> list[Template]:
    """Up to SHAPES templates. Every label's most typical one comes before any label's second."""
    count = max(SHAPES // len(labels), 1)
    ranked: list[tuple[int, Template]] = []
    for index, label in enumerate(labels):
        parses_examples = label.learned_atlas and label.grammar.sampling != "vertices"
        ranked += enumerate((_from_examples if parses_examples else _from_derivations)(label, index, count))
    return [template for _, template in sorted(ranked, key=lambda pair: pair[0])]


def _from_examples(label: LabelModel, index: int, count: int) -> Iterator[Template]:
    """Templates that are each the mean of a few similar training outlines."""
    grammar = label.grammar
    parsed = even_places(grammar.resolution, grammar.closed) * (POINTS - (not grammar.closed))
    for members in _neighbourhoods(label.examples, count):
        z, places = _evened(label.examples[members].mean(axis=0), grammar.closed)
        _, derivation = label.parser.best(points_at(z, parsed, grammar.closed))
        marks = {name: points_at(places, at[members[0]], False).item() for name, at in label.landmarks.items()}
        skeleton, joints = _skeleton(grammar, derivation, z, parsed)
        yield Template(z, index, grammar, derivation, parsed, skeleton, joints, _slack(z, label.examples), marks)


def _from_derivations(label: LabelModel, index: int, count: int) -> Iterator[Template]:
    """Templates from the grammar's own random choices, with every midpoint at its mode."""
    grammar, rng = label.grammar, np.random.default_rng(0)
    drawn = [derive(grammar, rng, 0) for _ in range(DRAWS)]
    shapes = [_evened(z, grammar.closed) for z, _ in drawn]
    for first, *_ in _neighbourhoods(np.array([z for z, _ in shapes]), count):
        (z, places), (corners, derivation) = shapes[first], drawn[first]
        parsed = places[: len(corners)]
        skeleton, joints = _skeleton(grammar, derivation, z, parsed)
        yield Template(z, index, grammar, derivation, parsed, skeleton, joints, USUAL_SLACK, {})


def _slack(z: np.ndarray, examples: np.ndarray) -> float:
    like = examples[np.argsort(abs(examples - z).mean(axis=1))[:LIKE_EXAMPLES]]
    squares = abs(z[:, None] - like[:, None]).min(axis=2) ** 2
    return float(np.sqrt((squares.sum(axis=0) + USUAL_SLACK**2) / (len(like) + 1)).mean())


def _evened(corners: np.ndarray, closed: bool) -> tuple[np.ndarray, np.ndarray]:
    """A polygon as a template's points, and the place of each corner among them."""
    return standardised(resample(corners, POINTS, closed)), arc_lengths(corners, closed) * (POINTS - (not closed))


def _neighbourhoods(examples: np.ndarray, count: int) -> list[np.ndarray]:
    """Small groups of like examples, each chosen to cover the most of what the earlier ones leave."""
    distance = np.sqrt((abs(examples[:, None] - examples) ** 2).mean(axis=2))
    nearest, groups = np.full(len(examples), np.inf), list[np.ndarray]()
    while len(groups) < count and nearest.max() > NEAR / 10:
        centre = np.minimum(distance, nearest).sum(axis=1).argmin()
        nearest = np.minimum(nearest, distance[centre])
        members = np.argsort(distance[centre], kind="stable")[:NEIGHBOURS]
        groups.append(members[distance[centre, members] < NEAR])
    return groups


def _skeleton(
    grammar: Grammar, derivation: Derivation, z: np.ndarray, parsed: np.ndarray
) -> tuple[Skeleton, np.ndarray]:
    """The derivation down to parts that an image can resolve, with each midpoint's mode moved to where z has it."""
    closed, nodes = grammar.closed, derivation.nodes
    place = np.concatenate((parsed, parsed + POINTS, [parsed[0] + 2 * POINTS]))
    length = (place[nodes[:, END]] - place[nodes[:, START]]) * abs(np.diff(z)).mean()
    cuts = nodes[(nodes[:, RULE] != NONE) & (length > SHORTEST_PART)][::-1]
    ends = np.unique(np.r_[nodes[0, [START, END]], nodes[-1, END], cuts[:, MIDDLE]])
    joints, lines = place[ends[: len(ends) - closed]] % POINTS, len(ends) - 1
    start, middle, end = np.searchsorted(ends, cuts[:, START:].T)
    spans = [(line, line + 1) for line in range(lines)] + list(zip(start, end, strict=True))
    part = {span: number for number, span in enumerate(spans)}
    children = [(part[a, b], part[b, c]) for a, b, c in zip(start, middle, end, strict=True)]
    triangles = np.c_[np.reshape(children, (-1, 2)), start, middle, end % len(joints)].astype(np.int64, order="C")
    p, q, r = points_at(z, joints, closed)[triangles[:, 2:].T]
    half = int(np.searchsorted(ends, nodes[0, END]))
    halves = np.array([part[0, half], part[half, lines], half] if closed else [], np.int64)
    concentration = grammar.rules.concentration[cuts[:, RULE]].astype(np.float64)
    return Skeleton(triangles, (q - p) / (r - p + 1e-6), concentration, halves), joints
