"""Parsing curves: each one's likelihood, tree, corresponded points, landmarks and unusual parts."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from scipy.special import gammaincc

from shapegram.geometry.axes import FlatAxes, projection_of
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, Sampling, sample_places
from shapegram.geometry.resampling import even_places
from shapegram.geometry.triangles import shape_of
from shapegram.grammar.derivations import as_tree
from shapegram.grammar.document import MAX_RESOLUTION
from shapegram.grammar.midpoints import exceedance
from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import END, NONE, RULE, START, SYMBOL, Derivation, Grammar
from shapegram.grammar.views import View, best_parses, log_likelihoods, views_of
from shapegram.kernels.warping import map_places
from shapegram.results import Parse, PartScore
from shapegram.shapes.label_model import LabelModel
from shapegram.work import Progress, reporting_map, thread_count

BATCH, BATCHES_PER_THREAD = 25, 2
DIGITS = 6
DECISIVE = 10.0  # A view whose best parse is this many nats behind adds nothing to the likelihood.
SECONDS_PER_CURVE, SECONDS_PER_POINT = 8e-4, 2e-6
LABELLING_SECONDS, LANDMARK_SECONDS = 2.2e-3, 3e-3

LARGEST_PART = 0.19  # As a share of the curve.


class ParseOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    label: str | None = Field(None, description="Parse under this label. By default, under the likeliest.")
    resolution: int | None = Field(
        None, ge=3, le=MAX_RESOLUTION, description="The points that a curve is parsed at. By default, the grammar's."
    )
    sampling: Sampling | None = Field(
        None, description="How they are chosen: even if `resolution` is given, else as the grammar was trained."
    )
    banded: bool = Field(True, description="False tries every symbol on every span: exact, and slower.")
    flexibility: int | None = Field(
        None, ge=4, le=256, description="The k of a sparse family. By default 16 above 256 points, 8 above 10,000."
    )
    points: int = Field(64, ge=3, le=2000, description="How many corresponded points to give.")


class ParsedView(NamedTuple):
    view: View
    derivation: Derivation
    log_likelihood: float
    index_of: np.ndarray  # The caller's index of each of the view's points.
    backwards: bool  # Whether the caller's points run against the view's.


def parse_curves(
    curves: Sequence[Curve],
    outlines: Sequence[Outline],
    labels: Sequence[LabelModel],
    axes: FlatAxes | None,
    options: ParseOptions,
    progress: Progress,
) -> list[Parse]:
    """Each outline under its own label. Those of one label are parsed in batches."""
    groups: dict[LabelModel, list[int]] = {}
    for index, label in enumerate(labels):
        groups.setdefault(label, []).append(index)
    parsers = {label: _parser(label, options) for label in groups}

    def batch(indices: list[int]) -> list[Parse]:
        label = labels[indices[0]]
        found = _parsed(label, parsers[label], [outlines[index] for index in indices], options)
        answers = zip(indices, found, part_scores(label.grammar, found), strict=True)
        return [_answer(label, curves[index], axes, own, parts, options.points) for index, own, parts in answers]

    size = min(math.ceil(len(outlines) / (BATCHES_PER_THREAD * thread_count())), BATCH) or 1
    batches = [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]
    results = dict(zip(chain(*batches), chain(*reporting_map(batch, batches, progress, "parses")), strict=True))
    return [results[index] for index in range(len(outlines))]


def parse_work(labels: Sequence[LabelModel], curves: Sequence[Curve], options: ParseOptions) -> float:
    """An upper estimate of the seconds of one core that labelling and parsing the curves takes."""
    largest = max(labels, key=lambda label: label.grammar.rule_count)
    resolution, sampling = _points(largest, options)
    count = max((len(curve.points) for curve in curves), default=3) if sampling == "vertices" else resolution
    passes = 2 if largest.grammar.closed else 4
    each = passes * _parser(largest, options).seconds(count) + count * SECONDS_PER_POINT + SECONDS_PER_CURVE
    each += LABELLING_SECONDS * (len(labels) > 1)
    each += LANDMARK_SECONDS * bool(largest.learned_atlas and largest.learned_atlas.landmarks)
    return each * len(curves)


def _points(label: LabelModel, options: ParseOptions) -> tuple[int, Sampling]:
    if options.resolution:
        return options.resolution, options.sampling or "even"
    return label.grammar.resolution, options.sampling or label.grammar.sampling


def _parser(label: LabelModel, options: ParseOptions) -> Parser:
    if options.banded and not options.flexibility:
        return label.parser
    return Parser(label.grammar, banded=options.banded, flexibility=options.flexibility)


def _parsed(label: LabelModel, parser: Parser, outlines: list[Outline], options: ParseOptions) -> list[ParsedView]:
    found = best_parses(parser, [views_of(each, sample_places(each, *_points(label, options))) for each in outlines])
    rivals = [[view for score, view in best.scores if score > best.score - DECISIVE] for best in found]
    firsts = np.cumsum([0, *map(len, rivals[:-1])])
    likelihoods = np.logaddexp.reduceat(log_likelihoods(parser, list(chain.from_iterable(rivals))), firsts)
    return [
        ParsedView(
            view,
            derivation,
            likelihood,
            view.outline.nearest_index(view.on_outline(view.places)),
            view.backwards != view.outline.backwards,
        )
        for (_, view, derivation, _), likelihood in zip(found, likelihoods.tolist(), strict=True)
    ]


def _answer(
    label: LabelModel, curve: Curve, axes: FlatAxes | None, found: ParsedView, parts: list[PartScore], count: int
) -> Parse:
    atlas, view, outline = label.atlas, found.view, found.view.outline
    places = atlas.correspond(view, label.anchors.guess(view, found.derivation))
    marks = atlas.carry_landmarks(view, places)
    wanted = map_places(even_places(count, atlas.closed), atlas.positions, places, atlas.closed)
    points = outline.original(view.on_outline(np.concatenate([wanted, list(marks.values())])))
    points = as_pairs(projection_of(curve, axes).original(points))
    # More digits would be noise, and take clients longer to read than the parse takes.
    points = points.round(DIGITS - math.floor(math.log10(outline.size))).tolist()
    return {
        "name": curve.name,
        "label": label.name,
        "log_likelihood": found.log_likelihood,
        "mirrored": view.mirrored,
        "tree": as_tree(label.grammar, found.derivation, found.index_of, backwards=found.backwards),
        "points": points[:count],
        "landmarks": dict(zip(marks, points[count:], strict=True)),
        "parts": parts,
    }


def part_scores(grammar: Grammar, curves: Sequence[ParsedView]) -> list[list[PartScore]]:
    """Each curve cut into the largest parts of its tree that are no larger than LARGEST_PART.

    Under the grammar each triangle's exceedance is uniform, so Fisher's method joins those of a part.
    The curves' trees are laid end to end, and scored together.
    """
    nodes = np.concatenate([curve.derivation.nodes for curve in curves])
    owner = np.repeat(np.arange(len(curves)), [len(curve.derivation.nodes) for curve in curves])
    sizes = np.array([len(curve.view.z) for curve in curves])
    size, offset = sizes[owner], (sizes.cumsum() - sizes)[owner]
    corners = nodes[:, START:].T % size + offset
    branches = nodes[:, RULE] != NONE
    rule, z = nodes[branches, RULE], np.concatenate([curve.view.z for curve in curves])
    shapes, surprise = shape_of(*z[corners[:, branches]]), np.zeros(len(nodes) + 1)
    chances = exceedance(shapes, grammar.modes[rule], grammar.rules.concentration[rule], grammar.tail)
    surprise[1:][branches] = -np.log(np.maximum(chances, 1e-12))
    sums, triangles = surprise.cumsum(), nodes[:, END] - nodes[:, START] - 1
    # In preorder a node's subtree follows it, so the first small node to reach each new end is a part.
    small = np.flatnonzero((triangles + 1 <= LARGEST_PART * size) | ~branches)
    parts = small[np.diff(np.maximum.accumulate((nodes[:, END] + 2 * offset)[small]), prepend=-1) > 0]
    count = triangles[parts]
    typicality = np.where(count, gammaincc(np.maximum(count, 1), sums[parts + 2 * count + 1] - sums[parts]), 1)
    starts, _, ends = np.concatenate([curve.index_of for curve in curves])[corners[:, parts]]
    scores: list[list[PartScore]] = [[] for _ in curves]
    columns = owner[parts], nodes[parts, SYMBOL], starts, ends, typicality.round(6)
    for number, symbol, start, end, value in zip(*(column.tolist() for column in columns), strict=True):
        start, end = (end, start) if curves[number].backwards else (start, end)
        scores[number].append({"symbol": grammar.symbols[symbol], "start": start, "end": end, "typicality": value})
    return [own[::-1] if curve.backwards else own for own, curve in zip(scores, curves, strict=True)]
