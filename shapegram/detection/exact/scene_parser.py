"""Scene parsing (§4.2.2): the best object, then the best on the evidence that it leaves, and so on."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from shapegram.detection.exact.bernoulli import STEP, Edges, near, pixel_costs, segment_sums, to_pixels
from shapegram.detection.exact.filtration import Step, lightest_derivation
from shapegram.detection.exact.grid_grammar import GridGrammar
from shapegram.detection.exact.local_inference import constrained_segments, interpret
from shapegram.detection.exact.plane_parsing import Grid, Plane, coarsened_grids, plane_levels
from shapegram.detection.suppression import in_turn
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.polygons import longer_side
from shapegram.results import Tree


@dataclass(frozen=True)
class PoseRange:
    """The lengths of the longer side of an object's box, in grid units, and the radians that it may be turned."""

    min_size: float
    max_size: float
    max_rotation: float

    def cost(self, template: GridGrammar, steps: np.ndarray) -> np.ndarray:
        """Nothing for a step between the starting form's points that rounds from an allowed pose, else infinity."""
        length, scale = abs(steps), float(longer_side(template.outline))
        sized = (length > 0) & (scale * (length + 0.5) >= self.min_size) & (scale * (length - 0.5) <= self.max_size)
        upright = (abs(np.angle(steps / template.axis)) - self.max_rotation) * length <= 1
        return np.where(sized & upright, 0, np.inf)


@dataclass(frozen=True, eq=False)
class PlaneParse:
    """An object's `path` through the grid, which repeats its first point if closed, and its tree over that path."""

    template: GridGrammar
    path: np.ndarray
    tree: Tree
    score: float


@dataclass(frozen=True)
class SceneParser:
    templates: Sequence[GridGrammar]
    poses: PoseRange
    admissible: bool = True
    heartbeat: Callable[[], None] = lambda: None

    def objects(self, edges: Edges) -> Iterator[PlaneParse]:
        """Objects, for as long as one explains the edges better than the background does."""
        return (final for _, final in in_turn(_UnexplainedEdges(self, edges)))

    def best(self, segments: np.ndarray, templates: Sequence[GridGrammar]) -> PlaneParse | None:
        """The lightest parse by any template, if it costs less than nothing. Each is pruned by the best of all."""
        grids = coarsened_grids(segments, self.heartbeat)
        best = None
        for template in templates:
            ceiling = -best.score if best else 0
            solution = lightest_derivation(self.levels(grids, template), ceiling, admissible=self.admissible)
            if solution.derivation:
                best = _found(template, grids[-1], solution.derivation, -solution.cost)
        return best

    def reparsed(self, first: PlaneParse, edges: Edges, costs: np.ndarray) -> PlaneParse | None:
        """The second parse, under the constraints of local inference (§4.5). An open curve has no inside to infer."""
        if len(first.template.parts[-1].sides) == 1:
            return first
        seen = interpret(edges, to_pixels(first.path), self.heartbeat)
        return self.best(constrained_segments(costs, seen, self.heartbeat), [first.template])

    def levels(self, grids: list[Grid], template: GridGrammar) -> list[Plane]:
        return plane_levels(grids, template.parts, lambda steps: self.poses.cost(template, steps))


class _UnexplainedEdges:
    """A `suppression.Evidence`, whose objects are each a first parse and the parse after local inference."""

    def __init__(self, parser: SceneParser, edges: Edges) -> None:
        self._parser, self._edges, self._costs = parser, edges, pixel_costs(edges)

    def best(self) -> tuple[PlaneParse, PlaneParse] | None:
        parser = self._parser
        first = parser.best(segment_sums(self._costs, parser.heartbeat), parser.templates)
        return None if first is None else (first, parser.reparsed(first, self._edges, self._costs) or first)

    def withdraw(self, found: tuple[PlaneParse, PlaneParse]) -> None:
        for parse in found:
            self._costs[:, _covered(parse.path, self._edges.mask.shape)] = 0


def _found(template: GridGrammar, grid: Grid, derivation: Step, score: float) -> PlaneParse:
    points = [derivation.statement // grid.points]

    def grow(step: Step) -> Tree:
        start = len(points) - 1
        children = [grow(below) for below in step.antecedents]
        if not children:
            points.append(step.statement % grid.points)
        return {
            "symbol": template.parts[step.group].symbol,
            "start": start,
            "end": len(points) - 1,
            "children": children,
        }

    tree = grow(derivation)
    return PlaneParse(template, grid.place(np.array(points)), tree, score)


def _covered(path: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels that an object has explained: its inside, and all that its outline drew evidence from."""
    corners, mask = [np.rint(as_pairs(to_pixels(path))).astype(np.int32)], np.zeros(shape, np.uint8)
    if path[0] == path[-1]:
        cv2.fillPoly(mask, corners, 1)
    return near(cv2.polylines(mask, corners, False, 1), STEP + 1)
