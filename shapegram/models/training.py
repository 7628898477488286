"""Training a shape model: a grammar for each label, then one choice among them (§3.9)."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from shapegram.classification.classifier_training import fit_classifier
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Curve
from shapegram.grammar.document import MAX_RULES, read_grammar
from shapegram.grammar.rules import mixture
from shapegram.learning.label_training import train_label
from shapegram.learning.training_options import TrainingOptions
from shapegram.models.shape_model import ShapeModel
from shapegram.shapes.label_model import LabelModel
from shapegram.work import Progress, parallel_map, portion, silent

MAX_LABELS = 2000
MAX_LABEL_LENGTH = 500
UNLABELLED = "(unlabelled)"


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
    for curve in _labelled(curves):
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
    classifier, report = fit_classifier(labels, _labelled(curves), options.mirror, progress)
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
    )


def train(curves: Sequence[Curve], options: TrainingOptions | None = None, progress: Progress = silent) -> ShapeModel:
    """The whole of training, in this process."""
    chosen, groups = options or TrainingOptions(), group_by_label(curves)

    def part(index: int) -> dict[str, Any]:
        return train_label(
            groups[index], chosen, portion(progress, *(0.6 * i / len(groups) for i in (index, index + 1)))
        )

    return assemble(parallel_map(part, range(len(groups))), curves, chosen, portion(progress, 0.6, 1))


def _labelled(curves: Sequence[Curve]) -> list[Curve]:
    name = UNLABELLED if any(curve.label for curve in curves) else None
    return [curve if curve.label or curve.label == name else replace(curve, label=name) for curve in curves]
