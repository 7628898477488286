"""A keypoint grammar and its JSON: an OR node over labels and their aspects, each a junction tree of triplets."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any, NotRequired, Self

import numpy as np
from pydantic import Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from shapegram.detection.calibration import Calibration
from shapegram.detection.keypoints.bag_of_words import COMPONENTS, WORDS, Lexicon, box_around
from shapegram.detection.keypoints.lattices import DIMENSIONS
from shapegram.detection.keypoints.salient_points import KeypointFinder
from shapegram.detection.keypoints.triplets import Triplets
from shapegram.detection.keypoints.voting import Constellation
from shapegram.detection.keypoints.weighing import AspectWeights
from shapegram.detection.predictions import UNNAMED
from shapegram.documents import STRICT, Share, packed, unpacked, validated
from shapegram.errors import InputError
from shapegram.kernels.junction_tree import is_junction_tree

MOST_LABELS = 128
MOST_ASPECTS = 12  # Of one label.

Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Offset = Annotated[int, Field(ge=-32, le=32)]
Index = Annotated[int, Field(ge=0, le=64)]
Packed = dict[str, Any]

LEXICON_SHAPES = {"mean": (DIMENSIONS,), "projection": (DIMENSIONS, COMPONENTS), "words": (2 * WORDS, COMPONENTS)}


@with_config(STRICT)
class NodeDocument(TypedDict):
    place: Annotated[list[Offset], Field(min_length=2, max_length=2)]
    centre: Annotated[list[Number], Field(min_length=2, max_length=2)]
    bias: Number
    spread: Share
    visibility: Share


@with_config(STRICT)
class TripletDocument(TypedDict):
    parents: Annotated[list[Index], Field(min_length=2, max_length=2)]
    mode: Annotated[list[Number], Field(min_length=3, max_length=3)]
    concentration: Annotated[Number, Field(gt=0)]


@with_config(STRICT)
class AspectDocument(TypedDict):
    share: Share
    nodes: Annotated[list[NodeDocument], Field(min_length=3, max_length=64)]
    triplets: list[TripletDocument]
    filters: Packed
    parse_weight: Number
    word_weights: Packed
    offset: Number
    parse_alone: Annotated[list[Number], Field(min_length=2, max_length=2)]


@with_config(STRICT)
class KeypointLabelDocument(TypedDict):
    name: str | None
    max_rotation: Annotated[float, Field(ge=0, le=180)]
    history: list[Number]
    held_out: list[Number]
    accuracy: Share
    aspects: Annotated[list[AspectDocument], Field(min_length=1, max_length=MOST_ASPECTS)]


@with_config(STRICT)
class LexiconDocument(TypedDict):
    mean: Packed
    projection: Packed
    words: Packed


class KeypointDocument(TypedDict):
    detector: KeypointFinder
    lexicon: LexiconDocument
    labels: Annotated[list[KeypointLabelDocument], Field(min_length=1, max_length=MOST_LABELS)]
    report: NotRequired[dict[str, Any]]


KEYPOINT_DOCUMENT = TypeAdapter(KeypointDocument)


@dataclass(frozen=True, eq=False)
class Aspect:
    nodes: Constellation
    triplets: Triplets
    centres: np.ndarray  # Where each node's edges lie, relative to its place.
    visibility: np.ndarray  # How often each node was found in training.
    share: float  # Of the label's photographs.
    weights: AspectWeights

    @cached_property
    def box(self) -> np.ndarray:
        return box_around(self.nodes.places + self.centres)

    def to_document(self) -> AspectDocument:
        places, filters, biases, spreads = self.nodes
        columns = (column.tolist() for column in (places, self.centres, biases, spreads, self.visibility))
        return {
            "share": self.share,
            "nodes": [
                {
                    "place": [int(place.real), int(place.imag)],
                    "centre": [centre.real, centre.imag],
                    "bias": bias,
                    "spread": spread,
                    "visibility": visibility,
                }
                for place, centre, bias, spread, visibility in zip(*columns, strict=True)
            ],
            "triplets": [
                {"parents": parents.tolist(), "mode": mode.tolist(), "concentration": float(concentration)}
                for parents, mode, concentration in zip(*self.triplets, strict=True)
            ],
            "filters": packed(filters),
            "parse_weight": self.weights.parse,
            "word_weights": packed(self.weights.words),
            "offset": self.weights.offset,
            "parse_alone": list(self.weights.alone),
        }

    @classmethod
    def from_document(cls, document: AspectDocument, where: str) -> Self:
        nodes, triplets = document["nodes"], document["triplets"]
        parents = _column(triplets, "parents")
        if len(parents) != len(nodes) - 2 or not is_junction_tree(parents):
            raise InputError(
                f"{where}.triplets must give each node from the third on two parents, in order, that are a side of an "
                "earlier triplet; the first has [0, 1]"
            )
        filters = unpacked(document["filters"], f"{where}.filters", (len(nodes), DIMENSIONS))
        words = unpacked(document["word_weights"], f"{where}.word_weights", (2 * WORDS,))
        places = _column(nodes, "place") @ [1, 1j]
        return cls(
            nodes=Constellation(places, filters, _column(nodes, "bias"), _column(nodes, "spread")),
            triplets=Triplets(parents, _column(triplets, "mode"), _column(triplets, "concentration")),
            centres=_column(nodes, "centre") @ [1, 1j],
            visibility=_column(nodes, "visibility"),
            share=document["share"],
            weights=AspectWeights(
                document["parse_weight"], words, document["offset"], Calibration(*document["parse_alone"])
            ),
        )


def _column(rows: list, key: str) -> np.ndarray:
    return np.array([row[key] for row in rows])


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
        return self.name or UNNAMED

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
class KeypointGrammar:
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
