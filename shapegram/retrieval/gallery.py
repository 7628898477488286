"""Indexed specimens, and the search among them."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from shapegram.geometry.curve import Curve
from shapegram.io.answers import Answers, Curves, notes_in
from shapegram.results import Neighbour, Neighbourhood
from shapegram.retrieval.diffusion import POOL, shrinkage
from shapegram.retrieval.embedding import Embedding
from shapegram.work import Progress, reporting_map

MAX_COUNT = 100_000
# Well above the rounding of a product of two vectors.
ROUNDING = 1e-5


class NeighbourOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    count: int = Field(default=10, ge=1, le=MAX_COUNT, description="How many neighbours each curve gets, at most.")


class Caption(NamedTuple):
    """What an answer says of a specimen. The search never reads it."""

    id: str | None
    name: str | None
    label: str | None


@dataclass(frozen=True, eq=False)
class Gallery:
    """A row for each specimen, in the dataset's order."""

    embedding: Embedding
    vectors: np.ndarray
    closed: np.ndarray
    captions: Sequence[Caption]

    @functools.cached_property
    def rows_by_id(self) -> dict[str | None, int]:
        return {caption.id: row for row, caption in enumerate(self.captions)}

    def answers(self, curves: Curves, own_rows: Sequence[int | None], count: int, progress: Progress) -> Answers:
        """`own_rows` has the row of each curve that is known to be here, which then comes before its exact copies."""

        def neighbourhood(at: int) -> Neighbourhood:
            return {"name": curves[at].name, "neighbours": self._nearest(curves[at], own_rows[at], count)}

        results = reporting_map(neighbourhood, range(len(curves)), progress, "searching")
        answers = Answers.about(curves, "neighbours", results)
        alone = [_why_alone(curve) for curve, found in zip(curves, results, strict=True) if not found["neighbours"]]
        return Answers(answers, **notes_in(answers.notes, {"warnings": alone}))

    def _nearest(self, curve: Curve, own_row: int | None, count: int) -> list[Neighbour]:
        query = self.embedding.vector(curve)
        rows = self._candidates(query, curve.closed, max(count, POOL))
        offsets = self.vectors[rows] - query
        direct = np.sqrt(np.einsum("ij,ij->i", offsets, offsets))
        order = np.lexsort((rows != own_row, direct))
        rows, direct = rows[order], direct[order]
        distance = direct * shrinkage(query, self.vectors[rows])
        return [
            self._neighbour(rows[at], distance[at], direct[at]) for at in np.argsort(distance, kind="stable")[:count]
        ]

    def _candidates(self, query: np.ndarray, closed: bool, count: int) -> np.ndarray:
        """The rows of the `count` nearest curves that are open or closed alike, and of any that may tie with them."""
        rows = np.flatnonzero(self.closed == closed)
        if len(rows) <= count:
            return rows
        similarity = (self.vectors @ query)[rows]
        return rows[similarity >= np.partition(similarity, -count)[-count] - ROUNDING]

    def _neighbour(self, row: int, distance: float, direct: float) -> Neighbour:
        id, name, label = self.captions[row]
        return {"id": id, "name": name, "label": label, "distance": float(distance), "direct_distance": float(direct)}


def _why_alone(curve: Curve) -> dict[str, str]:
    own, other = ("closed", "open") if curve.closed else ("open", "closed")
    reason = f"it has no neighbours, since it is {own} and every curve that was searched is {other}"
    return {"name": curve.name or "a curve with no name", "reason": reason}
