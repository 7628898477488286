"""Photographs as the detectors take them."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True, eq=False)
class Photo:
    """RGB `pixels` of shape (rows, columns, 3), which may be fewer than the original's `width` and `height`."""

    pixels: np.ndarray
    width: int
    height: int

    @property
    def scale(self) -> float:
        """The original's pixels in the length of one of `pixels`."""
        return max(self.width, self.height) / max(self.pixels.shape[:2])

    def to_original(self, z: np.ndarray) -> np.ndarray:
        """Complex places in `pixels`, as places in the original."""
        rows, columns = self.pixels.shape[:2]
        return (z.real + 0.5) * self.width / columns - 0.5 + 1j * ((z.imag + 0.5) * self.height / rows - 0.5)


class Photograph(Protocol):
    """A photograph that is decoded only when it is needed, and only at the size that is needed."""

    @property
    def name(self) -> str: ...

    @property
    def label(self) -> str | None: ...

    @property
    def content(self) -> bytes: ...

    def decode(self, max_side: int) -> Photo: ...
