"""A shape model: one grammar over several labels, with what was learned beside it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NotRequired, Self

import numpy as np
from pydantic import TypeAdapter, with_config
from typing_extensions import TypedDict

from shapegram.classification.classifier import Classifier
from shapegram.classification.verdicts import Judge
from shapegram.detection.detector import Detector, UpsideDown
from shapegram.detection.outlines.outline_detector import OutlineDetector, ThresholdDocument
from shapegram.documents import STRICT, options_of, validated
from shapegram.drawing.rule_sheets import rule_sheet
from shapegram.errors import InputError
from shapegram.geometry.axes import FlatAxes, in_axes
from shapegram.geometry.curve import Curve, as_text
from shapegram.geometry.outline import Outline, canonical
from shapegram.grammar.document import GrammarDocument, grammar_document, read_grammar
from shapegram.grammar.rules import Grammar
from shapegram.io.answers import Answers, Curves
from shapegram.io.inputs import as_curves
from shapegram.learning.label_training import History
from shapegram.models.model import Model, answers_about, working
from shapegram.models.parsing import ParseOptions, Subject, parse_subjects, subject_of
from shapegram.models.samples import SampleOptions, draw_samples, typical_shape
from shapegram.models.skipping import skipping_unusable
from shapegram.progress_bars import Watcher
from shapegram.results import Classification
from shapegram.shapes.label_model import LabelDocument, LabelModel
from shapegram.shapes.shared_atlases import SharedAtlas, shared_atlases
from shapegram.work import portion, reporting_map


@with_config(STRICT)
class Learned(TypedDict):
    """What a document may hold beside its grammar."""

    name: NotRequired[str | None]
    description: NotRequired[str | None]
    trained_on: NotRequired[dict[str, Any] | None]
    labels: NotRequired[list[LabelDocument]]
    history: NotRequired[list[History]]
    classifier: NotRequired[dict[str, Any] | None]
    report: NotRequired[dict[str, Any]]
    detection: NotRequired[dict[str, Any] | None]
    axes: NotRequired[FlatAxes | None]


_LEARNED = TypeAdapter(Learned)
_THRESHOLD = TypeAdapter(ThresholdDocument)


@dataclass(frozen=True, eq=False, repr=False)
class ShapeModel(Model):
    """A `Model` of outlines. `report` has its cross-validation, and the training curves that look wrong.

    >>> shapegram.train("leaves/").report["cross_validation"]["accuracy"]
    1.0
    """

    grammar: Grammar
    label_models: tuple[LabelModel, ...]
    classifier: Classifier | None = None
    history: list[History] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)
    detection: Mapping[str, Any] | None = None
    axes: FlatAxes | None = None  # Those of its training curves, if they said.

    @skipping_unusable
    def classify(self, items: Any, *, progress: Watcher = True) -> Answers:
        curves = as_curves(items, closed=self.grammar.closed)

        def classified(index: int) -> Classification:
            return self._judge.verdict(outlines[index], None, curves[index].scale).classification(curves[index].name)

        with working(progress, "Classifying") as report:
            outlines = self._outlines(curves)
            results = reporting_map(classified, range(len(curves)), report, "curves")
        return answers_about(curves, "classify", results)

    def parse(self, curves: Any, *, progress: Watcher = True, **options: Any) -> Answers:
        chosen = options_of(ParseOptions, options | {"label": as_text(options.get("label"))})
        given = as_curves(curves, closed=self.grammar.closed)
        with working(progress, "Parsing") as report:
            outlines = self._outlines(given)
            label = None if chosen.label is None and len(self.label_models) > 1 else self._label_index(chosen.label)

            def subject(index: int) -> Subject:
                outline, own, restoration = outlines[index], self.label_models[label or 0], None
                if label is None or outline.closed != self.grammar.closed or not own.is_plainly_whole(outline):
                    verdict = self._judge.verdict(outline, label, given[index].scale)
                    own, restoration = self.label_models[verdict.best], verdict.restoration
                return subject_of(given[index], self.axes, outline, own, restoration, shared.get(own))

            shared = self._shared_atlases
            subjects = reporting_map(subject, range(len(given)), portion(report, 0, 0.6), "labels")
            plain = isinstance(trained := self.report.get("options"), dict) and trained.get("structure") == "balanced"
            results = parse_subjects(subjects, chosen, portion(report, 0.6, 1), trees_of_parts=plain)
        return answers_about(given, "parse", results)

    def sample(self, count: int = 12, *, seed: int = 0, label: str | int | None = None, raw: bool = False) -> Curves:
        chosen = options_of(SampleOptions, {"count": count, "seed": seed, "raw": raw})
        labels = self.label_models if label is None else [self.label_models[self._label_index(as_text(label))]]
        return Curves(draw_samples(labels, chosen, self.axes))

    def typical(self) -> Curves:
        return Curves(typical_shape(label, self.axes) for label in self.label_models)

    def drawing(self) -> str:
        return rule_sheet(self.grammar, y_up=self.axes == "y_up")

    @cached_property
    def _outline_detector(self) -> OutlineDetector:
        stored = validated(_THRESHOLD, self.detection, "grammar.detection") if self.detection else None
        return OutlineDetector(self.label_models, stored)

    def _detector(self, method: str) -> Detector:
        detector = self._exact_detector() if method == "exact" else self._outline_detector
        return UpsideDown(detector) if self.axes == "y_up" else detector

    def _exact_detector(self) -> Detector:
        from shapegram.detection.exact.exact_detector import ExactDetector  # It imports scipy.signal, which is slow.

        return ExactDetector(self.label_models)

    def _label_names(self) -> tuple[str | None, ...]:
        return self.grammar.labels

    def _label_index(self, name: str | None) -> int:
        """With no name, the first."""
        if name is not None and name not in self.grammar.labels:
            known = ", ".join(map(repr, self.labels[:20])) or "none"
            raise InputError(f"the grammar has no label {name!r}; its labels are: {known}")
        return 0 if name is None else self.grammar.labels.index(name)

    @cached_property
    def _judge(self) -> Judge:
        with np.errstate(divide="ignore"):
            log_priors = np.log(np.bincount(self.grammar.starts.label, self.grammar.starts.probability))
        return Judge(self.label_models, log_priors, self.classifier)

    @cached_property
    def _shared_atlases(self) -> dict[LabelModel, SharedAtlas]:
        return shared_atlases(self.label_models)

    def _repr_html_(self) -> str | None:
        return self.typical()._repr_html_()

    def _outlines(self, curves: Sequence[Curve]) -> list[Outline]:
        """The curves made ready for this model. To one of closed curves, an open one is a fragment."""
        for index, curve in enumerate(curves):
            if curve.closed and not self.grammar.closed:
                raise InputError(
                    f"curve {curve.name or index!r} is closed, and the grammar is of open curves; "
                    "set `closed` to false if it is one"
                )
        return [canonical(in_axes(curve, self.axes)) for curve in curves]

    def summary(self) -> dict[str, Any]:
        atlases = [label.learned_atlas for label in self.label_models if label.learned_atlas]
        return {
            "kind": "shape",
            "closed": self.grammar.closed,
            "labels": self.labels,
            "landmarks": list(dict.fromkeys(name for atlas in atlases for name in atlas.landmarks)),
            "symbol_count": len(self.grammar.symbols),
            "rule_count": self.grammar.rule_count,
            "resolution": self.grammar.resolution,
            "history": self.history,
        }

    def to_document(self) -> dict[str, Any]:
        return grammar_document(self.grammar) | {
            "labels": [label.to_document() for label in self.label_models],
            "history": self.history,
            "classifier": self.classifier.to_document() if self.classifier else None,
            "report": self.report,
            "detection": self.detection,
            "axes": self.axes,
        }

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> Self:
        grammar = read_grammar(document)
        rest = {key: value for key, value in document.items() if key not in GrammarDocument.__annotations__}
        learned = validated(_LEARNED, rest, "grammar")
        entries = learned.get("labels") or [LabelDocument(name=name) for name in grammar.labels]
        if tuple(entry["name"] for entry in entries) != grammar.labels:
            raise InputError("grammar.labels must name the labels of grammar.starts in their order, or be left out")
        stored = learned.get("classifier")
        classifier = Classifier.from_document(stored) if stored else None
        if classifier and classifier.label_count != len(entries):
            raise InputError("grammar.classifier was trained for other labels; set it to null, or train again")
        return cls(
            grammar,
            tuple(map(LabelModel.from_document, entries, grammar.by_label)),
            classifier,
            learned.get("history", []),
            learned.get("report", {}),
            learned.get("detection"),
            learned.get("axes"),
        )


def model_of(grammar: Grammar) -> ShapeModel:
    """A model with nothing but a grammar, as a hand-built one is."""
    return ShapeModel(grammar, tuple(map(LabelModel, grammar.by_label)))
