"""Finding each curve's neighbours in a dataset."""

import math
from collections.abc import Sequence

from shapegram.app.store.admission import Caller
from shapegram.app.tasks.batches import WRONG_KIND
from shapegram.app.tasks.task import Order, Piece, Task
from shapegram.app.tasks.written_results import whole_answer
from shapegram.documents import dumps
from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Curve
from shapegram.io.answers import Curves, notes_in
from shapegram.retrieval.gallery import Gallery
from shapegram.work import Checkpoint, Progress, one_blas_thread, portion

MAX_PAIRS = 2_000_000
PAIRS_AT_ONCE = 20_000
CURVES_AT_ONCE = 200
INDEXING_SECONDS = 2.5e-3  # For each curve of the dataset.
QUERY_SECONDS = 4e-3
SCAN_SECONDS = 1e-7  # For each query and each curve of the dataset.
PAIR_SECONDS = 5e-6


class NeighbourTask(Task):
    """It is one piece, so that all of an answer comes from one state of the dataset: the one when it starts."""

    kind = "neighbours"

    def __init__(self, order: Order) -> None:
        super().__init__(order)
        assert order.items is not None
        assert order.galleries is not None
        self.items, self.galleries = order.items, order.galleries
        self.caller, self.dataset_id = Caller(**order.options["caller"]), order.options["dataset_id"]
        if self.items.kind != "curves":
            raise InputError(WRONG_KIND["curves"])
        size, unindexed = self.galleries.sizes(self.caller.owner, self.dataset_id)
        self.count = min(order.options["count"], size)
        if (pairs := self.count * self.items.count) > MAX_PAIRS:
            raise LimitError(f"this asks for {pairs:,} distances, and the limit is {MAX_PAIRS:,}; lower `count`")
        self._indexing = unindexed * INDEXING_SECONDS
        self._searching = self.items.count * (QUERY_SECONDS + size * SCAN_SECONDS) + pairs * PAIR_SECONDS

    def seconds(self) -> float:
        return self._indexing + self._searching

    def run(self, piece: Piece, progress: Progress, checkpoint: Checkpoint | None) -> bytes:
        indexed, total = self._indexing / self.seconds(), self.items.count
        step = min(CURVES_AT_ONCE, math.ceil(PAIRS_AT_ONCE / self.count))
        searching, written, notes = portion(progress, indexed, 1), [], [self.items.notes]
        with one_blas_thread:
            gallery = self.galleries.current(self.caller, self.dataset_id, portion(progress, 0, indexed))
            for start in range(0, total, step):
                end = min(start + step, total)
                curves = Curves(self.items.take(range(start, end)))
                within = portion(searching, start / total, end / total)
                answers = gallery.answers(curves, _own_rows(gallery, curves), self.count, within)
                written.append(dumps(answers)[1:-1])
                notes.append(answers.notes)
        return whole_answer(written, notes_in(*notes))


def _own_rows(gallery: Gallery, curves: Sequence[Curve]) -> list[int | None]:
    return [gallery.rows_by_id.get(curve.id) if curve.id else None for curve in curves]
