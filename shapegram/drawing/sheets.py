"""A sheet of curves, and what every sheet is made of: a grid of panels, captions and lines."""

import math
from collections.abc import Sequence

import numpy as np

from shapegram import svg
from shapegram.geometry.axes import in_axes
from shapegram.geometry.curve import Curve

MARGIN = 12
LETTER_WIDTH = 0.55  # Of the font's size, on average.

PANEL = 150 + 160j
MAX_COLUMNS = 10


def grid(panels: Sequence[Sequence[str]], size: complex, columns: int) -> str:
    """A drawing of equal panels, row by row. Each is drawn from its own top left corner."""
    columns = max(1, min(columns, len(panels)))
    placed = (
        moved(panel, complex(MARGIN + index % columns * size.real, MARGIN + index // columns * size.imag))
        for index, panel in enumerate(panels)
    )
    rows = math.ceil(len(panels) / columns)
    return svg.document(columns * size.real + 2 * MARGIN, rows * size.imag + 2 * MARGIN, placed)


def moved(children: Sequence[str], corner: complex) -> str:
    return svg.element("g", children, transform=f"translate({corner.real:g} {corner.imag:g})")


def caption(content: str, at: complex, room: float, size: float = 12, **attributes: str | float) -> str:
    """Centred text, shortened at its front to fit `room`, since names differ most at their ends."""
    letters = int(room / (LETTER_WIDTH * size))
    shown = content if len(content) <= letters else "…" + content[1 - letters :]
    return svg.text(shown, "text", x=at.real, y=at.imag, text_anchor="middle", font_size=size, **attributes)


def line(z: np.ndarray, *, closed: bool = False, **attributes: str | float) -> str:
    """A polyline without the points that fall in the same half pixel as the one before."""
    shown = np.r_[True, np.diff(np.round(2 * z)) != 0]
    shown[-1] = True
    return svg.polyline(z[shown], closed=closed, **attributes)


def silhouette(z: np.ndarray, closed: bool, colour: str, width: float) -> str:
    """A curve, lightly filled if it is closed."""
    return line(
        z, closed=closed, stroke=colour, stroke_width=width, fill=colour if closed else "none", fill_opacity=0.12
    )


def dot(at: complex, radius: float, **attributes: str | float) -> str:
    return svg.element("circle", (), cx=at.real, cy=at.imag, r=radius, **attributes)


def sample_sheet(curves: Sequence[Curve]) -> str:
    """The curves in order, the way up they were given, each in its label's colour above its label."""
    labels = dict.fromkeys(curve.label for curve in curves)
    colours = {label: svg.PALETTE[index % len(svg.PALETTE)] for index, label in enumerate(labels)}
    panels = [_panel(curve, colours[curve.label]) for curve in curves]
    return grid(panels, PANEL, _columns(len(curves)))


def _panel(curve: Curve, colour: str) -> list[str]:
    z = svg.fitted(in_axes(curve, "y_down").z, 12 + 8j, PANEL - (24 + 36j))
    return [
        silhouette(z, curve.closed, colour, 1.6),
        caption(curve.label or curve.name or "", complex(PANEL.real / 2, PANEL.imag - 10), PANEL.real - 8),
    ]


def _columns(count: int) -> int:
    """A sheet that is wider than tall, with a full last row if one is near."""
    fewest = min(math.ceil(math.sqrt(count)) + 1, MAX_COLUMNS)
    return min(range(fewest, min(fewest + 2, MAX_COLUMNS) + 1), key=lambda columns: -count % columns)
