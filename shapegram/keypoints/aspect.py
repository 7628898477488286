"""One child of the OR node: one look of the object."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from shapegram.arrays import packed, unpacked
from shapegram.errors import InputError
from shapegram.kernels.junction_tree import is_junction_tree
from shapegram.keypoints.document import AspectDocument
from shapegram.keypoints.features import DIMENSIONS
from shapegram.keypoints.search import Constellation
from shapegram.keypoints.triplets import Triplets
from shapegram.keypoints.weighing import AspectWeights
from shapegram.keypoints.words import WORDS, box_around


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
        slope, intercept = document["parse_alone"]
        places = _column(nodes, "place") @ [1, 1j]
        return cls(
            nodes=Constellation(places, filters, _column(nodes, "bias"), _column(nodes, "spread")),
            triplets=Triplets(parents, _column(triplets, "mode"), _column(triplets, "concentration")),
            centres=_column(nodes, "centre") @ [1, 1j],
            visibility=_column(nodes, "visibility"),
            share=document["share"],
            weights=AspectWeights(document["parse_weight"], words, document["offset"], (slope, intercept)),
        )


def _column(rows: list, key: str) -> np.ndarray:
    return np.array([row[key] for row in rows])
