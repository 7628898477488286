"""What a scatter plot is made of: a frame with round ticks, markers that differ in print too, and a legend."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from shapegram import svg
from shapegram.drawing.sheets import caption

CORNER = 70 + 20j
BELOW = 50
LEGEND_WIDTH, LEGEND_ROW, LEGEND_LETTERS = 170, 18, 20
MARKERS = [np.exp(1j * (2 * np.pi * np.arange(n) / n + turn)) for n, turn in ((16, 0), (3, -np.pi / 2), (4, np.pi / 4))]


@dataclass(frozen=True)
class PlotFrame:
    """The values from `low` to `high`, with y running up, on `size` pixels."""

    low: complex
    high: complex
    size: complex

    def at(self, z: np.ndarray) -> np.ndarray:
        span, z = self.high - self.low, z - self.low
        return CORNER + z.real / span.real * self.size.real + 1j * (1 - z.imag / span.imag) * self.size.imag

    def drawn(self, across: str, up: str, content: Sequence[str], names: Sequence[str]) -> str:
        """The whole figure, with the axes' titles and a legend of `names`."""
        end, middle = CORNER + self.size, CORNER + self.size / 2
        box = np.array([CORNER, CORNER + self.size.real, end, end - self.size.real])
        parts = [
            *content,
            svg.polyline(box, closed=True, stroke=svg.INK),
            *self._ticks(),
            caption(across, complex(middle.real, end.imag + 40), self.size.real, 13),
            caption(up, complex(-middle.imag, 18), self.size.imag, 13, transform="rotate(-90)"),
            *legend(names, complex(end.real + 22, CORNER.imag + 8)),
        ]
        height = max(end.imag + BELOW, CORNER.imag + LEGEND_ROW * (len(names) + 1))
        return svg.document(end.real + (LEGEND_WIDTH if names else 24), height, parts)

    def _ticks(self) -> Iterator[str]:
        for value in _round_values(self.low.real, self.high.real):
            at = self.at(np.array([complex(value, self.low.imag)]))[0]
            yield svg.polyline(np.array([at, at + 5j]), stroke=svg.INK)
            yield svg.text(f"{value:g}", x=at.real, y=at.imag + 18, text_anchor="middle")
        for value in _round_values(self.low.imag, self.high.imag):
            at = self.at(np.array([complex(self.low.real, value)]))[0]
            yield svg.polyline(np.array([at, at - 5]), stroke=svg.INK)
            yield svg.text(f"{value:g}", x=at.real - 8, y=at.imag + 4, text_anchor="end")


def colour_of(index: int) -> str:
    return svg.PALETTE[index % len(svg.PALETTE)]


def marker(at: complex, index: int, radius: float = 4, *, hollow: bool = False) -> str:
    colour, z = colour_of(index), at + radius * MARKERS[index % len(MARKERS)]
    return svg.polyline(z, closed=True, stroke=colour, fill="white" if hollow else colour, fill_opacity=0.75)


def legend(names: Sequence[str], corner: complex) -> Iterator[str]:
    for index, name in enumerate(names):
        at = corner + 1j * LEGEND_ROW * index
        shown = name if len(name) <= LEGEND_LETTERS else "…" + name[1 - LEGEND_LETTERS :]
        yield marker(at, index) + svg.text(shown, x=at.real + 10, y=at.imag + 4)


def _round_values(low: float, high: float) -> list[float]:
    rough = (high - low) / 7
    step = next(step for step in 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10]) if step >= rough)
    return [step * count for count in range(int(np.ceil(low / step)), int(np.floor(high / step)) + 1)]
