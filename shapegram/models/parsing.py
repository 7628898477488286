"""Parsing curves: each one's likelihood, tree, corresponded points, landmarks, parts and damage."""

import math
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from shapegram.classification.damage import MOST_RIVALS
from shapegram.geometry.axes import FlatAxes, Projection, in_axes, projection_of
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, Sampling, canonical, sample_places
from shapegram.geometry.resampling import even_places
from shapegram.grammar.derivations import as_tree
from shapegram.grammar.document import MAX_RESOLUTION
from shapegram.grammar.parser import Parser
from shapegram.grammar.views import BestParse, View, best_parses, log_likelihoods, possible, views_of
from shapegram.kernels.warping import map_places
from shapegram.models.part_layouts import lay_out_parts
from shapegram.models.part_scores import Surprises, part_scores, surprises_of
from shapegram.results import Parse, Point
from shapegram.shapes.atlas import Atlas
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.restoration import Restoration
from shapegram.shapes.shared_atlases import SharedAtlas
from shapegram.work import Progress, reporting_map, thread_count

BATCH, BATCHES_PER_THREAD = 25, 2
DIGITS = 6
DECISIVE = 10.0  # A view whose best parse is this many nats behind adds nothing to the likelihood.
SECONDS_PER_CURVE, SECONDS_PER_POINT = 1.2e-3, 2e-6
LABELLING_SECONDS, LANDMARK_SECONDS = 2.2e-3, 3e-3
FIT_SECONDS = 6e-3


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


class Subject(NamedTuple):
    """A curve to parse, and what has been settled about it."""

    curve: Curve  # As the caller gave it.
    projection: Projection
    outline: Outline  # In the model's axes, and restored if it was broken.
    marks: dict[str, float]  # The places of its own landmarks.
    label: LabelModel
    restoration: Restoration | None
    shared: SharedAtlas | None


def subject_of(
    curve: Curve,
    axes: FlatAxes | None,
    outline: Outline,
    label: LabelModel,
    restoration: Restoration | None,
    shared: SharedAtlas | None,
) -> Subject:
    whole = canonical(Curve(restoration.z)) if restoration else outline
    marks = whole.places_of(in_axes(curve, axes).landmarks) if curve.landmarks else {}
    return Subject(curve, projection_of(curve, axes), whole, marks, label, restoration, shared)


def parse_subjects(
    subjects: Sequence[Subject], options: ParseOptions, progress: Progress, *, trees_of_parts: bool
) -> list[Parse]:
    """Those of one label are parsed in batches. Without `trees_of_parts`, a tree is always the chart's own."""
    groups: dict[LabelModel, list[int]] = {}
    for index, subject in enumerate(subjects):
        groups.setdefault(subject.label, []).append(index)
    parsers = {label: _parser(label, options) for label in groups}

    def batch(indices: list[int]) -> list[Parse]:
        own, label = [subjects[index] for index in indices], subjects[indices[0]].label
        found = best_parses(parsers[label], [_views(subject, options) for subject in own])
        surprises = surprises_of(label.grammar, [best.view for best in found], [best.derivation for best in found])
        columns = zip(own, found, _likelihoods(parsers[label], found), surprises, strict=True)
        return [_answer(*each, options.points, trees_of_parts) for each in columns]

    size = min(math.ceil(len(subjects) / (BATCHES_PER_THREAD * thread_count())), BATCH) or 1
    batches = [group[at : at + size] for group in groups.values() for at in range(0, len(group), size)]
    results = dict(zip(chain(*batches), chain(*reporting_map(batch, batches, progress, "parses")), strict=True))
    return [results[index] for index in range(len(subjects))]


def parse_work(labels: Sequence[LabelModel], curves: Sequence[Curve], options: ParseOptions) -> float:
    """An upper estimate of the seconds of one core that labelling and parsing the curves takes."""
    largest = max(labels, key=lambda label: label.grammar.rule_count)
    resolution, sampling = _points(largest, options)
    count = max((len(curve.points) for curve in curves), default=3) if sampling == "vertices" else resolution
    passes = 2 if largest.grammar.closed else 4
    each = passes * _parser(largest, options).seconds(count) + count * SECONDS_PER_POINT + SECONDS_PER_CURVE
    each += LABELLING_SECONDS * (len(labels) > 1)
    each += LANDMARK_SECONDS * bool(largest.learned_atlas and largest.learned_atlas.landmarks)
    fragments = sum(not curve.closed for curve in curves) * largest.grammar.closed
    return each * len(curves) + fragments * FIT_SECONDS * min(len(labels), MOST_RIVALS)


def _points(label: LabelModel, options: ParseOptions) -> tuple[int, Sampling]:
    if options.resolution:
        return options.resolution, options.sampling or "even"
    return label.grammar.resolution, options.sampling or label.grammar.sampling


def _parser(label: LabelModel, options: ParseOptions) -> Parser:
    if options.banded and not options.flexibility:
        return label.parser
    return Parser(label.grammar, banded=options.banded, flexibility=options.flexibility)


def _views(subject: Subject, options: ParseOptions) -> list[View]:
    label, outline = subject.label, subject.outline
    views = views_of(outline, sample_places(outline, *_points(label, options)))
    return label.atlas.views_that_obey(possible(label.parser, views)[0], subject.marks) if subject.marks else views


def _likelihoods(parser: Parser, found: Sequence[BestParse]) -> list[float]:
    rivals = [[view for score, view in best.scores if score > best.score - DECISIVE] for best in found]
    firsts = np.cumsum([0, *map(len, rivals[:-1])])
    return np.logaddexp.reduceat(log_likelihoods(parser, list(chain.from_iterable(rivals))), firsts).tolist()


def _answer(
    subject: Subject, best: BestParse, log_likelihood: float, surprises: Surprises, count: int, tree_of_parts: bool
) -> Parse:
    label, view, outline, atlas = subject.label, best.view, subject.outline, subject.label.atlas
    places = atlas.correspond_through(view, subject.marks) if subject.marks else None
    if places is None:
        places = atlas.correspond(view, label.anchors.guess(view, best.derivation))
    shared = subject.shared
    matched = (shared.atlas, *shared.correspond(outline, subject.marks)) if shared else (atlas, view, places)
    corresponded, marks = _homologues(*matched, subject.marks, count)
    wanted = np.concatenate([corresponded, list(marks.values())])
    points = _as_given(outline.original(wanted), subject)
    layout = lay_out_parts(label, view, places, marks, subject.marks)
    if tree_of_parts and layout.parts:
        tree = layout.tree(outline)
    else:
        index_of = outline.nearest_index(view.on_outline(view.places))
        tree = as_tree(label.grammar, best.derivation, index_of, backwards=view.backwards != outline.backwards)
    parse: Parse = {
        "name": subject.curve.name,
        "label": label.name,
        "log_likelihood": log_likelihood,
        "mirrored": matched[1].mirrored,
        "correspondence": shared.name if shared else label.name,
        "tree": tree,
        "points": points[:count],
        "landmarks": dict(zip(marks, points[count:], strict=True)),
        "parts": part_scores(label.grammar, view, surprises, layout.parts, subject.curve.scale or 1),
        "counts": layout.counts(label),
        "missing": 0.0,
        "restored": None,
        "uncertainty": None,
        "damage": [],
        "estimated": {"points": [], "landmarks": []},
    }
    if subject.restoration:
        _mark_damage(parse, subject, subject.restoration, outline.nearest_index(wanted))
    return parse


def _homologues(
    atlas: Atlas, view: View, places: np.ndarray, given: dict[str, float], count: int
) -> tuple[np.ndarray, dict[str, float]]:
    """The places on the outline of `count` corresponded points, and of the landmarks."""
    carried = atlas.carry_landmarks(view, places) if atlas.landmarks.keys() - given.keys() else {}
    marks = {name: 1 - place if view.backwards else place for name, place in carried.items()} | given
    return view.on_outline(map_places(even_places(count, atlas.closed), atlas.positions, places, atlas.closed)), marks


def _mark_damage(parse: Parse, subject: Subject, restoration: Restoration, wanted: np.ndarray) -> None:
    """Turn a parse of the restored outline into one of the curve. `wanted` indexes its points, then its landmarks."""
    sources, is_lost, count = restoration.sources.tolist(), restoration.uncertainty > 0, len(parse["points"])
    for part in parse["parts"]:
        if part["protrudes"]:
            part["estimated"] = bool(
                np.roll(is_lost, -part["start"])[: (part["end"] - part["start"]) % len(is_lost)].any()
            )
        part["start"], part["end"] = sources[part["start"]], sources[part["end"]]
    nodes = [parse["tree"]]
    for node in nodes:
        node["start"], node["end"] = sources[node["start"]], sources[node["end"]]
        nodes += node["children"]
    parse["missing"], parse["restored"] = round(restoration.missing, 4), _as_given(restoration.z, subject)
    parse["uncertainty"] = [float(f"{deviation:.3g}") for deviation in restoration.uncertainty.tolist()]
    parse["damage"] = [{"start": start, "end": end} for start, end in restoration.breaks]
    lost = is_lost[wanted]
    landmarks = [name for name, is_gone in zip(parse["landmarks"], lost[count:], strict=True) if is_gone]
    parse["estimated"] = {"points": np.flatnonzero(lost[:count]).tolist(), "landmarks": landmarks}


def _as_given(z: np.ndarray, subject: Subject) -> list[Point]:
    """In the caller's coordinates. More digits would be noise, and take clients longer to read than the parse takes."""
    return (
        as_pairs(subject.projection.original(z)).round(DIGITS - math.floor(math.log10(subject.outline.size))).tolist()
    )
