"""The thesis's detector, which parses the whole of a small grid."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapegram.detection.calibration import Calibration, confidence
from shapegram.detection.exact.bernoulli import (
    STEP,
    Edges,
    canny_edges,
    pixel_costs,
    scrambled,
    segment_sums,
    to_pixels,
)
from shapegram.detection.exact.filtration import lightest_derivation
from shapegram.detection.exact.grid_grammar import GridGrammar, Part, Split, grid_grammars
from shapegram.detection.exact.plane_parsing import coarsened_grids, plane_levels
from shapegram.detection.exact.scene_parser import PlaneParse, PoseRange, SceneParser
from shapegram.detection.options import DetectOptions, sizes_sought
from shapegram.detection.photo import Photo
from shapegram.detection.predictions import Detection, ParsedOutline
from shapegram.errors import LimitError
from shapegram.geometry.procrustes import standardised
from shapegram.kernels.rings import resample
from shapegram.results import Tree
from shapegram.shapes.label_model import LabelModel
from shapegram.work import Progress

PHOTO_SIDE = 640
SEGMENTS_PER_POINT, MOST_SEGMENTS = 0.7, 22  # Of a shape, for each point along the grid's side.
MAX_WORK = 2**33  # Statements: the parts of all templates, times the grid's side to the fourth power.
MARGIN = 8.0  # An object is as likely as not when it beats the same edges, scrambled, by this many nats.
SPREAD = 4.0  # The nats that a chance score varies by.
USUAL_GRID = 32  # On a finer one an outline takes more steps, and both grow in proportion.
MOST_UNLIKELY = 3  # Each object takes a whole parse, so the search ends after this many that are probably nothing.


@dataclass(frozen=True)
class ExactDetector:
    labels: Sequence[LabelModel]

    def photo_side(self, options: DetectOptions) -> int:
        return PHOTO_SIDE

    def find(self, photo: Photo, options: DetectOptions, progress: Progress) -> list[Detection]:
        label_of = _templates(self.labels, options.grid)
        edges = canny_edges(photo.pixels, options.grid)
        cells_per_pixel = options.grid / max(photo.width, photo.height)
        least, greatest = (size * cells_per_pixel for size in sizes_sought(photo, options))
        detections: list[Detection] = []

        def heartbeat() -> None:
            progress(len(detections) / (len(detections) + 2), f"Parsing the plane: {len(detections)} objects so far")

        poses = PoseRange(least, greatest, math.radians(options.max_rotation))
        parser = SceneParser(list(label_of), poses, options.admissible, heartbeat)
        for found, log_odds in _with_odds(parser, edges):
            if confidence(log_odds) < options.min_confidence:
                break
            label = label_of[found.template]
            outline = _outline(self.labels[label], photo, edges, found)
            detections.append(Detection(label, log_odds, found.template.mirrored, outline))
            unlikely = sum(detection.log_odds < 0 for detection in detections)
            if len(detections) == options.max_detections or unlikely == MOST_UNLIKELY:
                break
        return detections


def _templates(labels: Sequence[LabelModel], grid: int) -> dict[GridGrammar, int]:
    """Each label's templates and their mirror images, with the label's index."""
    segments = min(round(SEGMENTS_PER_POINT * grid), MOST_SEGMENTS)
    label_of = {
        either: index
        for index, label in enumerate(labels)
        for template in grid_grammars(label.grammar, segments)
        for either in (template, template.in_a_mirror())
    }
    parts = sum(len(template.parts) for template in label_of)
    if parts * grid**4 > MAX_WORK:
        raise LimitError(
            f"grid is {grid}, and the limit for a grammar of this size is {int((MAX_WORK / parts) ** 0.25)}; "
            "use a smaller grid, a grammar of fewer labels, or the default method"
        )
    return label_of


def _with_odds(parser: SceneParser, edges: Edges) -> Iterator[tuple[PlaneParse, float]]:
    """Each object with its log-odds, judged against what its template finds by chance among edges like these."""
    chance: dict[GridGrammar, float] = {}
    fineness = max(1, max(edges.mask.shape) / STEP / USUAL_GRID)
    for found in parser.objects(edges):
        if found.template not in chance:
            decoy = parser.best(segment_sums(pixel_costs(scrambled(edges)), parser.heartbeat), [found.template])
            chance[found.template] = decoy.score if decoy else 0
        calibration = Calibration.at_threshold(chance[found.template] + fineness * MARGIN, fineness * SPREAD)
        yield found, calibration.log_odds(found.score)


def _outline(label: LabelModel, photo: Photo, edges: Edges, found: PlaneParse) -> ParsedOutline:
    path, closed = to_pixels(found.path) + (0.5 + 0.5j), label.grammar.closed
    rows, columns = np.divide(photo.pixels.shape[:2], edges.mask.shape)
    z = (path.real * columns + 1j * path.imag * rows - (0.5 + 0.5j))[: -1 if closed else None]
    tree = _wrapped(found.tree, len(z)) if closed else found.tree["children"][0]
    return ParsedOutline(z, tree, _landmarks(label, found, z))


def _wrapped(tree: Tree, points: int) -> Tree:
    return {**tree, "end": tree["end"] % points, "children": [_wrapped(child, points) for child in tree["children"]]}


def _landmarks(label: LabelModel, found: PlaneParse, outline: np.ndarray) -> dict[str, int]:
    """The point of the outline nearest to where each landmark lies when the typical shape is posed like it."""
    if not label.learned_atlas or not label.landmarks:
        return {}
    typical = -label.atlas.typical.conj() if found.template.mirrored else label.atlas.typical
    step = found.path[found.tree["children"][0]["end"]] - found.path[0]
    even = resample(outline, len(typical), label.grammar.closed)
    turn = np.exp(1j * np.angle(step / found.template.axis))
    posed = even.mean() + standardised(typical) * turn * even.std()
    places = {
        name: np.interp(at, label.atlas.positions, posed) for name, at in label.atlas.landmark_positions().items()
    }
    return {name: int(abs(outline[:, None] - points).sum(axis=1).argmin()) for name, points in places.items()}


def warm_up() -> None:
    parts = [Part("side"), Part("corner", np.inf, [Split(0, 0, 0.0, 0.5 + 0.5j, 100.0)]), Part("S", sides=(1, 0))]
    grids = coarsened_grids(segment_sums(np.ones((1, 4 * STEP, 4 * STEP))))
    lightest_derivation(plane_levels(grids, parts, abs))
