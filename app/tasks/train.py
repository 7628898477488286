"""Training: a shape grammar from curves, a label to a piece, or a keypoint grammar from photographs."""

import functools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, ClassVar

import orjson
from pydantic import TypeAdapter

from shapegram.app.catalogue import to_store
from shapegram.app.store.items import Items, Stored
from shapegram.app.tasks.task import Order, Outcome, Piece, Task
from shapegram.detection.keypoints.keypoint_training import KeypointOptions, train_keypoints
from shapegram.documents import dumps, validated
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.learning.label_training import train_label
from shapegram.learning.training_options import TrainingOptions
from shapegram.models.loading import load
from shapegram.models.model import Model
from shapegram.models.training import LABELS_SHARE, assemble, group_by_label, with_backgrounds
from shapegram.work import Checkpoint, Progress, portion


def training(order: Order) -> Task:
    assert isinstance(order.items, Stored)
    return (KeypointTrainingTask if order.items.kind == "images" else ShapeTrainingTask)(order, order.items)


class TrainingTask(Task):
    kind = "train"
    schema: ClassVar[TypeAdapter[Any]]

    def __init__(self, order: Order, items: Stored) -> None:
        super().__init__(order)
        self.items = items
        options = dict(order.options)
        self.name = options.pop("name", None)
        self.options = validated(self.schema, options, f"options for a dataset of {items.kind}: body")
        if order.background and order.background.kind != "images":
            raise InputError("background_dataset_id must be a dataset of photographs; upload them with kind=images")

    def seconds(self) -> float:
        return math.inf  # However small it is, training stays off the queue of short jobs.

    def _backgrounds(self) -> list[Any]:
        return _everything(self.order.background) if self.order.background else []

    def _trained_on(self) -> dict[str, Any]:
        items, background = self.items, self.order.background
        specimens = [(fields.get("id"), fields.get("label")) for fields in items.fields(range(items.count))]
        return {
            "dataset_id": items.id,
            "dataset_name": items.name,
            "version": items.version,
            "where": items.where,
            "count": items.count,
            "labels": Counter(label for _, label in specimens if label is not None),
            "background_dataset_id": background.id if isinstance(background, Stored) else None,
            "curve_ids": [id for id, _ in specimens if id],
        }

    def _outcome(self, model: Model) -> Outcome:
        grammar = to_store(model, self.name, self._trained_on())
        return Outcome(dumps({"grammar_id": grammar.id}), grammar)


class ShapeTrainingTask(TrainingTask):
    schema = TypeAdapter(TrainingOptions)
    pieces_share = LABELS_SHARE

    def vet(self) -> None:
        self.pieces()

    def pieces(self) -> list[Piece]:
        return [[at] for at in range(len(self._groups))]

    def label_of(self, piece: Piece) -> str | None:
        return self._groups[piece[0]][0].label

    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes:
        return dumps(train_label(self._groups[piece[0]], self.options, progress, checkpoint))

    def combine(self, parts: Sequence[bytes], progress: Progress) -> Outcome:
        backgrounds = self._backgrounds()
        share = 0.5 if backgrounds else 1
        model = assemble(
            [orjson.loads(part) for part in parts], self._curves, self.options, portion(progress, 0, share)
        )
        return self._outcome(with_backgrounds(model, backgrounds, portion(progress, share, 1)))

    @functools.cached_property
    def _curves(self) -> list[Any]:
        return _everything(self.items)

    @functools.cached_property
    def _groups(self) -> list[list[Curve]]:
        return group_by_label(self._curves)


class KeypointTrainingTask(TrainingTask):
    schema = TypeAdapter(KeypointOptions)

    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes:
        model = train_keypoints(_everything(self.items), self._backgrounds(), self.options, progress, checkpoint)
        return dumps(model.to_document())

    def combine(self, parts: Sequence[bytes], progress: Progress) -> Outcome:
        return self._outcome(load(orjson.loads(parts[0])))


def _everything(items: Items) -> list[Any]:
    return items.take(range(items.count))
