"""The arrays that tell the chart kernels what to compute. vision/chart/plan.py builds and checks them.

A *cell* is one symbol at one span length on one level. It owns a row of the chart, with an entry for each start.
A *use* is one rule filling one cell, over a run of splits. A *step* is all the cells of one length on one level.
Level i sees every 2^i-th point (Theorem 6.4.1); the complete family has level 0 alone.
"""

from typing import NamedTuple

import numpy as np

IMPOSSIBLE = -1e30  # Finite, so that the difference of two impossible scores is not NaN.
NO_PARSE = IMPOSSIBLE / 1e6  # A score below this has an impossible term in it.

CELL = np.dtype(
    [
        ("row", "i8"),  # Where its row begins in the chart.
        ("symbol", "i4"),
        ("step", "i4"),
        ("first_use", "i4"),
        ("end_use", "i4"),
        ("reach", "i4"),  # How far past a closed curve's last start its row is read.
        ("finer", "i4"),  # The same span's cell on the level below, or -1.
        ("finer_short", "i4"),  # Likewise, for spans that hold the last segment, which may be half as long.
    ],
    align=True,
)
# `left` and `right` are the children's cells at the first split. Each further split adds one to `left`,
# and takes one from `right`, as a symbol's cells follow each other by length.
USE = np.dtype([(name, "i8") for name in ("rule", "first_split", "end_split", "left", "right")])
STEP = np.dtype(
    [
        (name, "i8")
        for name in (
            "level",
            "length",
            "derived",  # 0 where the cells are copied from the tokens, or from the level below.
            "segments",
            "finer_segments",
            "starts",
            "stride",
            "points",  # Where the level's points begin.
            "first_cell",  # A run of `schedule`.
            "end_cell",
            "first_split",
            "end_split",
        )
    ]
)


class Plan(NamedTuple):
    steps: np.ndarray
    schedule: np.ndarray  # Cells in the order of their steps.
    cells: np.ndarray
    uses: np.ndarray
    closed: bool


class Scores(NamedTuple):
    """A grammar's weights, in bits.

    With (c, k, m) = a rule's row, a triangle of shape u scores c + m·u or, with a `tail`, c − tail × log2(k + m·u).
    """

    leaves: np.ndarray  # (symbols, kinds of token)
    rules: np.ndarray  # (rules, 5)
    tail: float


class Signal(NamedTuple):
    """What is parsed: a token for each segment and, for a curve, the points of every level."""

    tokens: np.ndarray
    x: np.ndarray
    y: np.ndarray
