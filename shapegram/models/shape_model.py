"""A shape model: one grammar over several labels, with what was learned beside it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NotRequired

from pydantic import TypeAdapter, with_config
from typing_extensions import TypedDict

from shapegram.classification.classifier import Classifier
from shapegram.documents import STRICT, validated
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import Outline, canonical
from shapegram.grammar.document import GrammarDocument, grammar_document, read_grammar
from shapegram.grammar.rules import Grammar
from shapegram.results import History
from shapegram.shapes.label_model import LabelDocument, LabelModel


@with_config(STRICT)
class Learned(TypedDict):
    """What a document may hold beside its grammar."""

    name: NotRequired[str | None]
    description: NotRequired[str | None]
    labels: NotRequired[list[LabelDocument]]
    history: NotRequired[list[History]]
    classifier: NotRequired[dict[str, Any] | None]
    report: NotRequired[dict[str, Any]]
    detection: NotRequired[dict[str, Any] | None]


_LEARNED = TypeAdapter(Learned)


@dataclass(frozen=True, eq=False)
class ShapeModel:
    grammar: Grammar
    labels: tuple[LabelModel, ...]
    classifier: Classifier | None = None
    history: list[History] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)
    detection: dict[str, Any] | None = None

    @classmethod
    def of(cls, grammar: Grammar) -> "ShapeModel":
        """A model with nothing but a grammar, as a hand-built one is."""
        return cls(grammar, tuple(map(LabelModel, grammar.by_label)))

    def label_index(self, name: str) -> int:
        if name not in self.grammar.labels:
            known = ", ".join(repr(label) for label in self.grammar.labels[:20] if label) or "none"
            raise InputError(f"the grammar has no label {name!r}; its labels are: {known}")
        return self.grammar.labels.index(name)

    def outlines(self, curves: Sequence[Curve]) -> list[Outline]:
        """The curves made ready for this model, which must be open or closed as they are."""
        for index, curve in enumerate(curves):
            if curve.closed != self.grammar.closed:
                kinds = ("closed", "open") if curve.closed else ("open", "closed")
                raise InputError(
                    f"curve {curve.name or index!r} is {kinds[0]}, and the grammar is of {kinds[1]} curves; "
                    f"set `closed` to {str(self.grammar.closed).lower()} if it is one"
                )
        return [canonical(curve) for curve in curves]

    def summary(self) -> dict[str, Any]:
        return {
            "kind": "shape",
            "closed": self.grammar.closed,
            "labels": [label for label in self.grammar.labels if label is not None],
            "landmarks": list({name: 0 for m in self.labels if m.learned_atlas for name in m.learned_atlas.landmarks}),
            "symbol_count": len(self.grammar.symbols),
            "rule_count": self.grammar.rule_count,
            "resolution": self.grammar.resolution,
            "history": self.history,
        }

    def to_document(self) -> dict[str, Any]:
        return grammar_document(self.grammar) | {
            "labels": [label.to_document() for label in self.labels],
            "history": self.history,
            "classifier": self.classifier.to_document() if self.classifier else None,
            "report": self.report,
            "detection": self.detection,
        }

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> "ShapeModel":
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
        )
