"""A specimen as a figure: its parts coloured and named, what it has lost, and a table of the measures."""

from itertools import cycle, groupby
from typing import Any

import numpy as np

from shapegram import svg
from shapegram.drawing import sheets
from shapegram.geometry.axes import projection_of
from shapegram.geometry.curve import Curve
from shapegram.geometry.polygons import tangents
from shapegram.results import Parse, PartScore

FIGURE_WIDTH, LABEL_ROOM, LINE = 520, 84, 15
BREAK = "#c0392b"
COLUMNS = {"area": 730, "length": 805, "width": 880}


def part_figure(curve: Curve, parse: Parse, title: str, size: complex) -> list[str]:
    on_page = projection_of(curve, "y_down").flat
    whole = on_page(np.array(parse["restored"]) @ [1, 1j] if parse.get("restored") else curve.z)
    corner, room = complex(LABEL_ROOM + 16, 22), complex(FIGURE_WIDTH - 2 * LABEL_ROOM - 32, size.imag - 70)
    like = np.concatenate([whole, on_page(curve.z)])
    z, whole = (svg.fitted(each, corner, room, like=like) for each in (on_page(curve.z), whole))
    parts = sorted((part for part in parse["parts"] if part.get("protrudes")), key=_natural_order)
    stretches = [_stretch(z, part["start"], part["end"]) for part in parts]
    colours = [colour for colour, _ in zip(cycle(svg.PALETTE), parts)]
    zoom = np.ptp(np.concatenate([whole, z]).real) / np.ptp(like.real) if np.ptp(like.real) else 1
    return [
        *_lost(whole, np.array(parse.get("uncertainty") or []) * zoom),
        sheets.line(z, closed=curve.closed, stroke=svg.INK, stroke_width=1, fill="#eef1f4" if curve.closed else "none"),
        *(
            sheets.line(stretch, stroke=colour, stroke_width=2, fill=colour, fill_opacity=0.4)
            for stretch, colour in zip(stretches, colours, strict=True)
        ),
        *(sheets.line(_stretch(z, **gap), stroke=BREAK, stroke_width=2.5) for gap in parse.get("damage", [])),
        *_names(parts, stretches, whole.real.mean(), size.imag - 40),
        sheets.caption(title, complex(FIGURE_WIDTH / 2, size.imag - 14), FIGURE_WIDTH, 14, font_weight="bold"),
        *_table(parse, parts, colours, size.imag),
    ]


def _natural_order(part: PartScore) -> tuple[str, int, str]:
    return part["kind"], len(part["name"]), part["name"]


def _stretch(z: np.ndarray, start: int, end: int) -> np.ndarray:
    return np.roll(z, -start)[: (end - start) % len(z) + 1]


def _lost(whole: np.ndarray, deviations: np.ndarray) -> list[str]:
    """Each restored stretch, dashed, in a band of two standard deviations."""
    drawn, across = [], 2j * deviations * tangents(whole, True)[: len(deviations)]
    for is_lost, run in groupby(range(len(deviations)), lambda index: deviations[index] > 0):
        if is_lost:
            own = list(run)
            at = np.arange(own[0] - 1, own[-1] + 2) % len(whole)
            band = np.concatenate([whole[at] + across[at], (whole[at] - across[at])[::-1]])
            drawn.append(svg.polyline(band, closed=True, fill=BREAK, fill_opacity=0.13))
            drawn.append(svg.polyline(whole[at], stroke=BREAK, stroke_width=1.4, stroke_dasharray="5 4"))
    return drawn


def _names(parts: list[PartScore], stretches: list[np.ndarray], middle: float, bottom: float) -> list[str]:
    """In a column on each side, each as near to the height of its part as the others allow."""
    anchors, drawn = [stretch[len(stretch) // 2] for stretch in stretches], []
    for side, x, align in (True, LABEL_ROOM, "end"), (False, FIGURE_WIDTH - LABEL_ROOM, "start"):
        own = sorted((at for at, z in enumerate(anchors) if (z.real < middle) == side), key=lambda at: anchors[at].imag)
        spacing = np.arange(len(own)) * min(LINE, (bottom - LINE) / max(len(own), 1))
        heights = np.maximum.accumulate([anchors[at].imag for at in own] - spacing) + spacing
        for at, y in zip(own, np.minimum(heights, bottom - spacing[::-1]).tolist(), strict=True):
            drawn.append(svg.polyline(np.array([anchors[at], complex(x, y)]), stroke=svg.FAINT, stroke_width=0.7))
            drawn.append(svg.text(parts[at]["name"][:14], x=x + (-4 if side else 4), y=y + 4, text_anchor=align))
    return drawn


def _table(parse: Parse, parts: list[PartScore], colours: list[str], height: float) -> list[str]:
    left, shown = FIGURE_WIDTH + 30, parts[: int(height / LINE) - 7]
    notes = [", ".join(f"{count} × {kind}" for kind, count in parse["counts"].items() if count)[:56]]
    notes += [f"{parse['missing']:.0%} of the area is missing"] if parse.get("restored") else []
    notes += ["* Measured as restored"] if any(part.get("estimated") for part in parts) else []
    notes += [f"And {len(parts) - len(shown)} more parts"] if len(parts) > len(shown) else []
    drawn = [svg.text(note, x=left, y=height - 14 - LINE * row) for row, note in enumerate(reversed(notes))]
    for name, x in COLUMNS.items() if parts else ():
        drawn.append(svg.text(name, x=x, y=30, text_anchor="end", font_weight="bold"))
    for row, (part, colour) in enumerate(zip(shown, colours, strict=False), 1):
        y, fields = 33 + LINE * row, dict[str, Any](part)
        drawn.append(sheets.dot(complex(left + 4, y - 4), 4, fill=colour))
        drawn.append(svg.text(part["name"][:16] + "*" * part.get("estimated", False), x=left + 14, y=y))
        drawn += [
            svg.text(
                np.format_float_positional(fields[name], 4, fractional=False, trim="-"), x=x, y=y, text_anchor="end"
            )
            for name, x in COLUMNS.items()
        ]
    return drawn
