"""Parsing curves: each one's likelihood, tree, corresponded points, landmarks and unusual parts."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from vision.classification.classify import best_labels
from vision.correspondence.elastic import through
from vision.curves.curve import Curve, as_pairs
from vision.curves.preparation import Outline, even_places
from vision.curves.subsampling import Sampling, sample_places
from vision.grammar.chart import Parser
from vision.grammar.document import MAX_RESOLUTION
from vision.grammar.trees import as_tree
from vision.grammar.views import charts_of, views_of
from vision.inference.parts import part_scores
from vision.label_model import LabelModel
from vision.model import ShapeModel
from vision.results import Parse
from vision.work import parallel_map

DECISIVE = 12.0  # A view whose best parse is this many nats behind adds nothing to the likelihood.
SECONDS_PER_CURVE, SECONDS_PER_POINT = 3e-3, 2e-6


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
        None, ge=4, le=256, description="The k of a sparse family. By default 16 above 256 points, and none below."
    )
    points: int = Field(64, ge=3, le=2000, description="How many corresponded points to give.")


def parse(model: ShapeModel, curves: Sequence[Curve], options: ParseOptions | None = None) -> list[Parse]:
    chosen, outlines = options or ParseOptions(), model.outlines(curves)
    labels = best_labels(model, outlines) if chosen.label is None else [model.label_index(chosen.label)] * len(curves)
    parsers = {label: _parser(model.labels[label], chosen) for label in set(labels)}

    def one(index: int) -> Parse:
        label = labels[index]
        return _parse(model.labels[label], parsers[label], curves[index].name, outlines[index], chosen)

    return parallel_map(one, range(len(curves)))


def parse_work(model: ShapeModel, curves: Sequence[Curve], options: ParseOptions) -> float:
    """An upper estimate of the seconds of one core that `parse` takes."""
    largest = max(model.labels, key=lambda label: label.grammar.rule_count)
    resolution, sampling = _points(largest, options)
    count = max((len(curve.points) for curve in curves), default=3) if sampling == "vertices" else resolution
    passes = 2 if model.grammar.closed else 4
    landmarks = SECONDS_PER_CURVE * bool(largest.learned_atlas and largest.learned_atlas.landmarks)
    each = passes * _parser(largest, options).seconds(count) + count * SECONDS_PER_POINT + SECONDS_PER_CURVE + landmarks
    return each * len(curves)


def _points(label: LabelModel, options: ParseOptions) -> tuple[int, Sampling]:
    if options.resolution:
        return options.resolution, options.sampling or "even"
    return label.grammar.resolution, options.sampling or label.grammar.sampling


def _parser(label: LabelModel, options: ParseOptions) -> Parser:
    if options.banded and not options.flexibility:
        return label.parser
    return Parser(label.grammar, banded=options.banded, flexibility=options.flexibility)


def _parse(label: LabelModel, parser: Parser, name: str | None, outline: Outline, options: ParseOptions) -> Parse:
    grammar, atlas = label.grammar, label.atlas
    charts = charts_of(parser, views_of(outline, sample_places(outline, *_points(label, options))), summed=False)
    best, view, chart = charts[0]
    derivation = parser.derivation(chart)
    rivals = [other for score, other, _ in charts if score > best - DECISIVE]
    del charts, chart
    likelihoods = [parser.log_likelihood(other.z) + other.log_prior(grammar.mirror[0]) for other in rivals]
    places = atlas.correspond(view, label.anchors.guess(view, derivation))
    marks = atlas.carry_landmarks(view, places)
    wanted = through(even_places(options.points, grammar.closed), atlas.stations, places, grammar.closed)
    found = as_pairs(outline.original(view.on_outline(np.append(wanted, list(marks.values()))))).tolist()
    index_of, backwards = outline.nearest_index(view.on_outline(view.places)), view.backwards != outline.backwards
    return {
        "name": name,
        "label": label.name,
        "log_likelihood": float(np.logaddexp.reduce(likelihoods)),
        "mirrored": view.mirrored,
        "tree": as_tree(grammar, derivation, index_of, backwards=backwards),
        "points": found[: options.points],
        "landmarks": dict(zip(marks, found[options.points :], strict=True)),
        "parts": part_scores(grammar, view.z, derivation, index_of, backwards=backwards),
    }
