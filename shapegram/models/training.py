"""Training a model. A shape model is a grammar for each label, then one choice among them (§3.9)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from shapegram.classification.classifier_training import fit_classifier
from shapegram.detection.keypoints.keypoint_training import KeypointOptions, train_keypoints
from shapegram.detection.outlines.outline_detector import OutlineDetector
from shapegram.detection.photo import Photograph
from shapegram.documents import options_of
from shapegram.errors import InputError, LimitError
from shapegram.geometry.axes import common_axes, in_axes
from shapegram.geometry.curve import Curve
from shapegram.grammar.document import MAX_RULES, read_grammar
from shapegram.grammar.rules import mixture
from shapegram.io.inputs import Labels, as_curves, as_photographs, items_of, kind_of
from shapegram.io.source import ReadOptions
from shapegram.learning.label_training import train_label
from shapegram.learning.training_options import TrainingOptions
from shapegram.models.keypoint_model import KeypointModel
from shapegram.models.model import Model, working
from shapegram.models.shape_model import ShapeModel
from shapegram.progress_bars import Watcher
from shapegram.shapes.label_model import LabelModel
from shapegram.work import Progress, parallel_map, portion, silent

MAX_LABELS = 2000
MAX_LABEL_LENGTH = 500
UNLABELLED = "(unlabelled)"
LABELS_SHARE = 0.7  # Of the time. The classifier takes the rest.


def train(
    examples: Any,
    labels: Labels = None,
    *,
    kind: Literal["curves", "images"] | None = None,
    closed: bool | None = None,
    backgrounds: Any = None,
    progress: Watcher = True,
    **options: Any,
) -> Model:
    """Learn a model from whatever `read` takes, with its `labels`, `kind` and `closed`.

    Curves give a `ShapeModel`, with the options of docs/training.md, and photographs a `KeypointModel`, with those of
    docs/keypoints.md. `backgrounds` are photographs without the objects, on which detection is calibrated.

    >>> shapegram.train("leaves/", rounds=2)
    <ShapeModel of 'linden', 'maple', 'oak', 'willow'>
    >>> shapegram.train([curve.points for curve in shapegram.example_curves(1)], labels=[0, 1, 2, 3])
    <ShapeModel of '0', '1', '2', '3'>
    """
    items = items_of(examples)
    empty = [] if backgrounds is None else as_photographs(backgrounds)
    if kind_of(items, kind) == "images":
        keypoint_options = options_of(KeypointOptions, options)
        with working(progress, "Training") as report:
            return KeypointModel(train_keypoints(as_photographs(items, labels), empty, keypoint_options, report))
    chosen, share = options_of(TrainingOptions, options), 0.8 if empty else 1
    with working(progress, "Training") as report:
        curves = as_curves(items, labels, options_of(ReadOptions, {"closed": closed}))
        model = _train_shapes(curves, chosen, portion(report, 0, share))
        return with_backgrounds(model, empty, portion(report, share, 1))


def group_by_label(curves: Sequence[Curve]) -> list[list[Curve]]:
    """The curves of each label, in the labels' sorted order. Among labelled curves, those without form a label too."""
    if not curves:
        raise InputError("there are no curves to train on")
    if odd := next((curve for curve in curves if curve.closed != curves[0].closed), None):
        closed = sum(curve.closed for curve in curves)
        raise InputError(
            f"{closed} curves are closed and {len(curves) - closed} open, {odd.name or 'some'!r} unlike the first; "
            "a grammar is of one kind, so train on each kind apart, or set `closed` alike on all"
        )
    groups: dict[str | None, list[Curve]] = {}
    for curve in _prepared(curves):
        groups.setdefault(curve.label, []).append(curve)
    if long := next((label for label in groups if label and len(label) > MAX_LABEL_LENGTH), None):
        raise LimitError(f"the label {long[:40]!r}… is longer than the limit of {MAX_LABEL_LENGTH} characters")
    if len(groups) > MAX_LABELS:
        raise LimitError(f"the curves have {len(groups):,} labels, and the limit is {MAX_LABELS:,}")
    return [groups[label] for label in sorted(groups, key=str)]


def assemble(
    parts: Sequence[dict[str, Any]], curves: Sequence[Curve], options: TrainingOptions, progress: Progress = silent
) -> ShapeModel:
    """One model from the parts that `train_label` gave for the groups of `group_by_label`."""
    if (rules := sum(len(part["grammar"]["rules"]) for part in parts)) > MAX_RULES:
        raise LimitError(f"the grammar has {rules:,} rules, and the limit is {MAX_RULES:,}; choose plainer options")
    labels = [LabelModel.from_document(part["label"], read_grammar(part["grammar"])) for part in parts]
    whole, damaged = _mended(_prepared(curves), parts)
    classifier, report = fit_classifier(labels, whole, options.mirror, progress)
    report["damaged"] = damaged
    # Symbols are named after their label. The label's last "/" is always the prefix's, so names stay distinct.
    prefixes = [f"{label.name}/" if len(labels) > 1 else "" for label in labels]
    grammar = mixture([label.grammar for label in labels], [len(label.held_out) for label in labels], prefixes)
    if options.mirror == "yes":
        grammar = replace(grammar, mirror=(0.5,) * len(labels))
    if options.structure == "search":
        report |= {"structure": [part["structure"] for part in parts]}
    return ShapeModel(
        grammar,
        tuple(replace(label, grammar=own) for label, own in zip(labels, grammar.by_label, strict=True)),
        classifier,
        [part["history"] for part in parts],
        report | {"options": options.model_dump(mode="json")},
        axes=common_axes(curves),
    )


def _mended(curves: list[Curve], parts: Sequence[dict[str, Any]]) -> tuple[list[Curve], list[dict[str, Any]]]:
    """The curves, with those that their labels' training restored replaced, and the report's entries for those."""
    members: dict[str | None, list[int]] = {}
    for index, curve in enumerate(curves):
        members.setdefault(curve.label, []).append(index)
    damaged = []
    for part in parts:
        # A part that a job of version 0.1.0 finished before the upgrade has no such list.
        for rank, missing, points in part.get("mended", []):
            index = members[part["label"]["name"]][rank]
            curve = curves[index] = replace(curves[index], points=points)
            damaged.append(
                {"index": index, "id": curve.id, "name": curve.name, "label": curve.label, "missing": missing}
            )
    return curves, damaged


def with_backgrounds(model: ShapeModel, backgrounds: Sequence[Photograph], progress: Progress) -> ShapeModel:
    """The model with its detection threshold set on photographs that do not hold its objects."""
    if not backgrounds:
        return model
    return replace(model, detection=OutlineDetector(model.label_models).threshold_on(backgrounds, progress))


def _train_shapes(curves: Sequence[Curve], options: TrainingOptions, progress: Progress) -> ShapeModel:
    groups = group_by_label(curves)

    def part(index: int) -> dict[str, Any]:
        start, end = (LABELS_SHARE * done / len(groups) for done in (index, index + 1))
        return train_label(groups[index], options, portion(progress, start, end))

    return assemble(parallel_map(part, range(len(groups))), curves, options, portion(progress, LABELS_SHARE, 1))


def _prepared(curves: Sequence[Curve]) -> list[Curve]:
    """The curves in one frame of axes, and each with a label if any has one."""
    name, axes = UNLABELLED if any(curve.label for curve in curves) else None, common_axes(curves)
    labelled = (curve if curve.label or curve.label == name else replace(curve, label=name) for curve in curves)
    return [in_axes(curve, axes) for curve in labelled]
