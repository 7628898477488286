"""Classifying, parsing and detecting: one result for each item, in the items' order."""

import functools
import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import orjson

from shapegram.app.store.items import Kind
from shapegram.app.tasks.task import Order, Outcome, Piece, Task
from shapegram.app.tasks.written_results import joined, whole_answer
from shapegram.detection.options import DetectOptions
from shapegram.documents import dumps
from shapegram.errors import InputError
from shapegram.io.answers import notes_in
from shapegram.models.keypoint_model import KeypointModel, no_outlines
from shapegram.models.parsing import ParseOptions, parse_work
from shapegram.models.shape_model import ShapeModel
from shapegram.models.skipping import usable_results
from shapegram.work import Checkpoint, Progress, portion

STEP_SECONDS = 0.25  # Between two chances to cancel.
PIECE_SECONDS = 1.0
MAX_PIECES = 500
ESTIMATED_FROM = 8
KEYPOINT_SECONDS = 0.1
OUTLINE_SECONDS = 0.5
EXACT_SECONDS = 60.0

WRONG_KIND = {
    "curves": "this takes curves, and the dataset holds photographs; upload them without kind=images to trace them",
    "images": "this takes photographs, not curves; send image files, or a dataset that was made with kind=images",
}


def shape_only(model: object, doing: str) -> ShapeModel:
    if not isinstance(model, ShapeModel):
        raise no_outlines(doing)
    return model


def kind_classified_by(model: object) -> Kind:
    return "images" if isinstance(model, KeypointModel) else "curves"


class Batch(Task):
    def __init__(self, order: Order, takes: Kind) -> None:
        super().__init__(order)
        assert order.items is not None
        assert order.model is not None
        self.items, self.model = order.items, order.model
        if self.items.kind != takes:
            raise InputError(WRONG_KIND[takes])

    @abstractmethod
    def results(self, items: list[Any], progress: Progress) -> Sequence[object]: ...

    @abstractmethod
    def seconds_each(self) -> float: ...

    def results_and_refusals(self, items: list[Any], progress: Progress) -> tuple[Sequence[object], list[Any]]:
        return self.results(items, progress), []

    def seconds(self) -> float:
        return self._each * self.items.count

    def pieces(self) -> list[Piece]:
        return _cut(range(self.items.count), math.ceil(max(PIECE_SECONDS / self._each, self.items.count / MAX_PIECES)))

    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes:
        """The piece's results without their brackets and then, on a second line, any items that were refused."""
        steps, written, refused = _cut(piece, math.ceil(STEP_SECONDS / self._each)), [], []
        for at, step in enumerate(steps):
            within = portion(progress, at / len(steps), (at + 1) / len(steps))
            within(0, f"{step[0]:,} of {self.items.count:,} {self.items.kind}")
            results, refusals = self.results_and_refusals(self.items.take(step), within)
            written.append(dumps(results)[1:-1])
            refused += refusals
        return joined(written) + (b"\n" + dumps(refused) if refused else b"")

    def combine(self, parts: Sequence[bytes], progress: Progress) -> Outcome:
        written, _, refusals = zip(*(part.partition(b"\n") for part in parts), strict=True)
        refused = [entry for entries in refusals if entries for entry in orjson.loads(entries)]
        if not any(written):
            raise InputError(refused[0]["reason"])
        return Outcome(whole_answer(written, notes_in(self.items.notes, {"skipped": refused})))

    def _parsing_seconds(self, model: ShapeModel, options: ParseOptions) -> float:
        some = self.items.take(range(0, self.items.count, math.ceil(self.items.count / ESTIMATED_FROM)))
        return parse_work(model.label_models, some, options) / max(len(some), 1)

    @functools.cached_property
    def _each(self) -> float:
        return max(self.seconds_each(), 1e-3)


class ClassifyTask(Batch):
    kind = "classify"

    def __init__(self, order: Order) -> None:
        super().__init__(order, kind_classified_by(order.model))

    def seconds_each(self) -> float:
        if isinstance(self.model, ShapeModel):
            return self._parsing_seconds(self.model, ParseOptions())
        return KEYPOINT_SECONDS

    def results(self, items: list[Any], progress: Progress) -> Sequence[object]:
        return self.model.classify(items, progress=False)

    def results_and_refusals(self, items: list[Any], progress: Progress) -> tuple[Sequence[object], list[Any]]:
        if not self.items.from_files:  # Callers match other results to their input by position.
            return super().results_and_refusals(items, progress)
        return usable_results(lambda some: self.results(list(some), progress), items)


class ParseTask(Batch):
    kind = "parse"

    def __init__(self, order: Order) -> None:
        self.shapes = shape_only(order.model, "parse curves")
        self.options = ParseOptions(**order.options)
        super().__init__(order, "curves")

    def seconds_each(self) -> float:
        return self._parsing_seconds(self.shapes, self.options)

    def results(self, items: list[Any], progress: Progress) -> Sequence[object]:
        return self.model.parse(items, progress=False, **self.order.options)


class DetectTask(Batch):
    """One photograph sent inline gives its detections alone, and a dataset gives a list."""

    kind = "detect"

    def __init__(self, order: Order) -> None:
        super().__init__(order, "images")
        self.options = DetectOptions(**order.options)
        if self.needs_job():
            shape_only(self.model, "use method=exact")

    def needs_job(self) -> bool:
        return self.options.method == "exact"

    def vet(self) -> None:
        for image in self.items.take([0]) if self.items.inline else ():
            image.decode(16)

    def seconds_each(self) -> float:
        if self.needs_job():
            return EXACT_SECONDS
        return KEYPOINT_SECONDS if isinstance(self.model, KeypointModel) else OUTLINE_SECONDS

    def results(self, items: list[Any], progress: Progress) -> Sequence[object]:
        return self.model.detect(items, progress=progress, **self.order.options)

    def combine(self, parts: Sequence[bytes], progress: Progress) -> Outcome:
        return Outcome(parts[0]) if self.items.inline else super().combine(parts, progress)


def _cut(positions: Piece, size: int) -> list[Piece]:
    return [positions[at : at + size] for at in range(0, len(positions), size)]
