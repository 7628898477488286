"""A keypoint grammar: an OR node over labels and their aspects, each a junction tree of triplets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from shapegram.arrays import packed, unpacked
from shapegram.errors import InputError
from shapegram.keypoints.aspect import Aspect
from shapegram.keypoints.detectors import KeypointFinder
from shapegram.keypoints.document import KEYPOINT_DOCUMENT, KeypointLabelDocument
from shapegram.keypoints.features import DIMENSIONS
from shapegram.keypoints.words import COMPONENTS, WORDS, Lexicon
from shapegram.validation import validated

LEXICON_SHAPES = {"mean": (DIMENSIONS,), "projection": (DIMENSIONS, COMPONENTS), "words": (2 * WORDS, COMPONENTS)}


@dataclass(frozen=True, eq=False)
class KeypointLabel:
    name: str | None
    aspects: tuple[Aspect, ...]
    max_rotation: float  # How far its training photographs were allowed to turn.
    history: list[float]  # The structure's score after each aspect was added.
    held_out: list[float]  # Each training photograph's log-odds, by weights and appearances fitted without it.
    accuracy: float  # At equal error, of those against the negatives'.

    @property
    def title(self) -> str:
        return self.name or "object"

    def to_document(self) -> KeypointLabelDocument:
        return {
            "name": self.name,
            "max_rotation": self.max_rotation,
            "history": self.history,
            "held_out": self.held_out,
            "accuracy": self.accuracy,
            "aspects": [aspect.to_document() for aspect in self.aspects],
        }

    @classmethod
    def from_document(cls, label: KeypointLabelDocument, where: str) -> Self:
        aspects = (Aspect.from_document(each, f"{where}.aspects[{k}]") for k, each in enumerate(label["aspects"]))
        return cls(
            label["name"], tuple(aspects), label["max_rotation"], label["history"], label["held_out"], label["accuracy"]
        )


@dataclass(frozen=True, eq=False)
class KeypointModel:
    labels: tuple[KeypointLabel, ...]
    lexicon: Lexicon
    detector: KeypointFinder
    report: dict[str, Any]

    @cached_property
    def aspects(self) -> list[tuple[int, Aspect]]:
        """Every aspect with its label's index. A detection's `aspect` is an index into this list."""
        return [(index, aspect) for index, label in enumerate(self.labels) for aspect in label.aspects]

    def summary(self) -> dict[str, Any]:
        nodes = sum(len(aspect.nodes.places) for _, aspect in self.aspects)
        return {
            "kind": "keypoint",
            "labels": [label.name for label in self.labels if label.name is not None],
            "detector": self.detector,
            "aspects": [
                {"label": self.labels[index].name, "share": aspect.share, "nodes": len(aspect.nodes.places)}
                for index, aspect in self.aspects
            ],
            # The symbols are the OR node, its aspects and their nodes. Each aspect and each triplet is a rule.
            "symbol_count": 1 + len(self.aspects) + nodes,
            "rule_count": nodes - len(self.aspects),
            "history": [{"label": label.name, "log_likelihood": label.history} for label in self.labels],
        }

    def to_document(self) -> dict[str, Any]:
        return {
            "format": "shapegram",
            "version": 1,
            "kind": "keypoint",
            "detector": self.detector,
            "lexicon": {name: packed(getattr(self.lexicon, name)) for name in LEXICON_SHAPES},
            "labels": [label.to_document() for label in self.labels],
            "report": self.report,
        }

    @classmethod
    def from_document(cls, document: dict[str, Any]) -> Self:
        read = validated(KEYPOINT_DOCUMENT, document, "grammar")
        labels = tuple(
            KeypointLabel.from_document(label, f"grammar.labels[{k}]") for k, label in enumerate(read["labels"])
        )
        if len({label.title for label in labels}) < len(labels):
            raise InputError("grammar.labels has two labels of the same name")
        arrays = {
            name: unpacked(entry, f"grammar.lexicon.{name}", LEXICON_SHAPES[name])
            for name, entry in read["lexicon"].items()
        }
        return cls(labels, Lexicon(**arrays), read["detector"], read.get("report", {}))
