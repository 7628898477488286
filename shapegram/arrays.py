"""Even choices among many items."""

import math
from typing import TypeVar

import numpy as np

Items = TypeVar("Items", list, np.ndarray)


def thinned(items: Items, most: float) -> Items:
    """Every k-th item from the first, for the least k that leaves no more than `most`."""
    return items[:: math.ceil(len(items) / most) or 1]


def even_indices(count: int, most: int) -> list[int]:
    """Up to `most` indices below `count`, evenly spaced from the first to the last."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int)).tolist()
