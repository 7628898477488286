"""Greedy suppression (§4.2.2): the best object, then the best on the evidence that it leaves, and so on."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

Found = TypeVar("Found")

MOSTLY = 0.5  # A candidate is dropped once others have claimed this share of its evidence.
SAME_BOX = 0.45  # Two boxes that share this much of the smaller are one object.


class Evidence(Protocol[Found]):
    """What a photograph holds that no object has explained yet."""

    def best(self) -> Found | None: ...

    def withdraw(self, found: Found) -> None: ...


def in_turn(evidence: Evidence[Found]) -> Iterator[Found]:
    """The objects, best first. No evidence counts for two of them."""
    while (found := evidence.best()) is not None:
        evidence.withdraw(found)
        yield found


class Pick(NamedTuple):
    candidate: int
    score: float  # Less what earlier picks took from it.


class Candidates:
    """The `Evidence` of candidates that are scored already. Each rests on the same number of pieces of evidence.

    `claims(i)` says which pieces candidate i explains, with shape (candidates, pieces) or (candidates,).
    `support` is the part of each score that is lost with its evidence.
    """

    def __init__(
        self, scores: np.ndarray, claims: Callable[[int], np.ndarray], support: np.ndarray | float = 0.0
    ) -> None:
        self._scores, self._claims, self._support = scores, claims, support
        self._claimed = np.zeros((len(scores), 1), bool)
        self._lost = np.zeros(len(scores))
        self.remaining = np.ones(len(scores), bool)

    def best(self) -> Pick | None:
        if not self.remaining.any():
            return None
        scores = np.where(self.remaining, self._scores - self._support * self._lost, -np.inf)
        return Pick(int(scores.argmax()), float(scores.max()))

    def withdraw(self, found: Pick) -> None:
        self._claimed = self._claimed | self._claims(found.candidate).reshape(len(self._scores), -1)
        self._lost = self._claimed.mean(axis=1)
        self.remaining &= self._lost < MOSTLY
        self.remaining[found.candidate] = False


def separate_boxes(scores: np.ndarray, boxes: np.ndarray) -> Iterator[int]:
    """The indices of the boxes (left, top, right, bottom) that are different objects, best first."""
    starts, ends = boxes[:, :2], boxes[:, 2:]
    areas = (ends - starts).prod(axis=1)

    def claims(index: int) -> np.ndarray:
        shared = (np.minimum(ends, ends[index]) - np.maximum(starts, starts[index])).clip(0).prod(axis=1)
        return shared > SAME_BOX * np.minimum(areas, areas[index])

    return (pick.candidate for pick in in_turn(Candidates(scores, claims)))
