"""What training keeps beside the grammars in order to name labels, and its JSON."""

from collections.abc import Container
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from shapegram.classification.coordinates import COMPONENTS, POINTS
from shapegram.classification.curve_features import FEATURES, SCALES, STATISTICS, WORDS, Codebook, Scaling
from shapegram.classification.damage import DamageHead
from shapegram.classification.heads import Heads
from shapegram.classification.morphometry import CoordinateHead, SizeHead
from shapegram.classification.typicality import CRITERIA, SIGNATURE, TypicalityModel
from shapegram.classification.votes import Vote
from shapegram.documents import Share, packed, unpacked, validated
from shapegram.errors import InputError
from shapegram.kernels.fragments import SIZE

LARGEST = 1e5
STORED_AS = {"signatures": "sketches"}  # Where the document's name for an array is not its field's.

Weight = Annotated[float, Field(ge=0, le=1000)]


class ClassifierDocument(BaseModel):
    """The version changes with the features, since the arrays mean nothing without them."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    version: Literal[1]
    label_count: int = Field(ge=1)
    handed: bool
    feature_weight: Weight
    grammar_weight: Weight
    share_weight: Weight = 0
    coordinate_weight: Weight = 0
    trust: Share = 1
    with_size: tuple[Weight, Weight, Weight, Weight, Weight, Share] | None = None  # The fields of a `Vote`.
    arrays: dict[str, dict[str, Any]]


SCHEMA = TypeAdapter(ClassifierDocument)


@dataclass(frozen=True, eq=False)
class Classifier:
    handed: bool  # Whether a shape and its mirror image are told apart.
    weights: Vote  # For a curve that is judged by its shape alone.
    codebook: Codebook
    scaling: Scaling
    heads: Heads
    typicality_model: TypicalityModel
    damage: DamageHead | None  # None for open curves, and in the documents of version 0.1.0.
    coordinates: CoordinateHead | None
    size: SizeHead | None
    weights_with_size: Vote | None

    @property
    def label_count(self) -> int:
        return len(self.heads.fine)

    def to_document(self) -> dict[str, Any]:
        parts = self.codebook, self.scaling, self.heads, self.typicality_model, self.damage, self.coordinates, self.size
        arrays = {STORED_AS.get(name, name): array for part in parts if part for name, array in part._asdict().items()}
        layout = _layout(self.label_count, arrays)
        return ClassifierDocument(
            version=1,
            label_count=self.label_count,
            handed=self.handed,
            feature_weight=self.weights.features,
            grammar_weight=self.weights.grammars,
            share_weight=self.weights.shares,
            coordinate_weight=self.weights.coordinates,
            trust=self.weights.trust,
            with_size=self.weights_with_size,
            arrays={name: packed(arrays[name], dtype) for name, (dtype, _) in layout.items()},
        ).model_dump(mode="json")

    @classmethod
    def from_document(cls, given: object) -> Self:
        document = validated(SCHEMA, given, "classifier")
        arrays = {
            name: unpacked(document.arrays.get(name), f"classifier.arrays.{name}", shape, dtype)
            for name, (dtype, shape) in _layout(document.label_count, document.arrays).items()
        }
        for name in arrays.keys() & {"fine", "coarse", "broken"}:
            arrays[name] = arrays[name].astype(np.float32)
        _check(arrays, document.label_count)

        def part(kind: Any) -> Any:
            names = [STORED_AS.get(name, name) for name in kind._fields]
            return kind(*(arrays[name] for name in names)) if names[0] in arrays else None

        weights = document.feature_weight, document.grammar_weight, document.share_weight, document.coordinate_weight
        return cls(
            document.handed,
            Vote(*weights, trust=document.trust),
            part(Codebook),
            part(Scaling),
            part(Heads),
            part(TypicalityModel),
            part(DamageHead),
            part(CoordinateHead),
            part(SizeHead),
            Vote(*document.with_size) if document.with_size else None,
        )


def _check(arrays: dict[str, np.ndarray], label_count: int) -> None:
    """Refuse what would give no answer, or one that is not a number."""
    for name in arrays.keys() & {"metrics", "words", "gate", "suspicion", "votes"}:
        if abs(arrays[name]).max() > LARGEST:
            raise InputError(f"classifier.arrays.{name} must stay below {LARGEST:g}; export the grammar again")
    for name in "offset", "spread", "spreads":
        if arrays[name].min() < 1 / LARGEST:
            raise InputError(f"classifier.arrays.{name} must be positive; export the grammar again")
    if not len(arrays["reference"]):
        raise InputError("classifier.arrays.reference is empty; export the grammar again")
    owners = arrays["owners"].tolist()
    if len(owners) != len(arrays["sketches"]) or set(owners) != set(range(label_count)):
        raise InputError("classifier.arrays.owners must give the label of each sketch, and leave no label out")


def _layout(labels: int, stored: Container[str]) -> dict[str, tuple[str, tuple[int | None, ...]]]:
    """The stored type and the shape of each array. Of the optional parts, only of those that are `stored`."""
    layout: dict[str, tuple[str, tuple[int | None, ...]]] = {
        "metrics": ("float32", (len(SCALES), SIZE, SIZE)),
        "words": ("float32", (len(SCALES), SIZE, WORDS)),
        "offset": ("float32", (FEATURES - STATISTICS,)),
        "mean": ("float32", (FEATURES,)),
        "spread": ("float32", (FEATURES,)),
        "fine": ("float16", (labels, FEATURES + 1)),
        "coarse": ("float16", (labels, FEATURES + 1)),
        "gate": ("float32", (FEATURES + 1,)),
        "sketches": ("int8", (None, len(SIGNATURE))),
        "owners": ("int32", (None,)),
        "centres": ("float32", (labels, CRITERIA)),
        "spreads": ("float32", (CRITERIA,)),
        "reference": ("float32", (None,)),
    }
    if "broken" in stored:
        layout |= {"broken": layout["fine"], "suspicion": layout["gate"], "votes": ("float32", (2, 2))}
    if "template" in stored:
        layout |= {
            "template": ("float32", (2 * POINTS,)),
            "axes": ("float32", (COMPONENTS, 2 * POINTS)),
            "means": ("float32", (labels, COMPONENTS)),
            "whitening": ("float32", (COMPONENTS, COMPONENTS)),
        }
    if "log_sizes" in stored:
        layout |= {"log_sizes": ("float32", (labels, 1)), "size_whitening": ("float32", (1, 1))}
    return layout
