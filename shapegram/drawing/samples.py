"""A sheet of curves, such as samples from a grammar."""

import math
from collections.abc import Sequence

from shapegram.curves.curve import Curve
from shapegram.drawing import sheets, svg

PANEL = 150 + 160j
MAX_COLUMNS = 10


def sample_sheet(curves: Sequence[Curve]) -> str:
    """The curves in order, the way up they were given, each in its label's colour above its label."""
    labels = dict.fromkeys(curve.label for curve in curves)
    colours = {label: svg.PALETTE[index % len(svg.PALETTE)] for index, label in enumerate(labels)}
    panels = [_panel(curve, colours[curve.label]) for curve in curves]
    return sheets.grid(panels, PANEL, _columns(len(curves)))


def _panel(curve: Curve, colour: str) -> list[str]:
    z = svg.fitted(curve.z, 12 + 8j, PANEL - (24 + 36j))
    return [
        sheets.silhouette(z, curve.closed, colour, 1.6),
        sheets.caption(curve.label or curve.name or "", complex(PANEL.real / 2, PANEL.imag - 10), PANEL.real - 8),
    ]


def _columns(count: int) -> int:
    """A sheet that is wider than tall, with a full last row if one is near."""
    fewest = min(math.ceil(math.sqrt(count)) + 1, MAX_COLUMNS)
    return min(range(fewest, min(fewest + 2, MAX_COLUMNS) + 1), key=lambda columns: -count % columns)
