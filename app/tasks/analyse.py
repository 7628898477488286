"""A study of a dataset."""

from pydantic import TypeAdapter

from shapegram.app.store.items import Stored
from shapegram.app.tasks.task import Order, Piece, Task
from shapegram.documents import dumps, validated
from shapegram.errors import InputError
from shapegram.studies.whole_study import StudyOptions, require_size, require_terms, study_of
from shapegram.work import Checkpoint, Progress

SECONDS_TO_START, SECONDS_PER_CURVE, SECONDS_PER_PERMUTED_CURVE = 1.0, 3e-3, 5e-7

_OPTIONS = TypeAdapter(StudyOptions)


class AnalysisTask(Task):
    kind = "analysis"

    def __init__(self, order: Order) -> None:
        super().__init__(order)
        assert isinstance(order.items, Stored)
        self.items, self.options = order.items, validated(_OPTIONS, order.options, "body")
        if self.items.kind != "curves":
            raise InputError("an analysis is of curves, and this dataset holds photographs")
        require_size(self.items.count)

    def seconds(self) -> float:
        permuted = self.options.permutations * len(self.options.terms or ["label"])
        return SECONDS_TO_START + self.items.count * (SECONDS_PER_CURVE + permuted * SECONDS_PER_PERMUTED_CURVE)

    def vet(self) -> None:
        require_terms(list(self.items.fields(range(self.items.count))), self.options)

    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes:
        return dumps(study_of(self.items.take(range(self.items.count)), self.options, progress))
