"""Parses as pictures: the parts on the curve beside their tree, and the correspondence among curves (§2.10)."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shapegram import svg
from shapegram.drawing import sheets
from shapegram.drawing.part_figures import part_figure
from shapegram.geometry.axes import in_axes, projection_of
from shapegram.geometry.curve import Curve
from shapegram.results import Parse, Tree

ROW = 900 + 380j
CURVE_WIDTH = 320
MAX_DEPTH = 4
PANEL = 260 + 280j
NUMBERED_POINTS = 8


@dataclass(eq=False)
class _Part:
    """A node of the tree, as far as it is shown."""

    tree: Tree
    depth: int
    indices: np.ndarray
    children: list["_Part"] = field(default_factory=list)

    def leaves(self) -> list["_Part"]:
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def parse_sheet(curves: Sequence[Curve], parses: Sequence[Parse]) -> str:
    """A row for each curve: its parts and its damage or, if it has neither, the top of its tree."""

    def row(curve: Curve, parse: Parse) -> list[str]:
        # The stored results of version 0.1.0 have none of these fields.
        if parse.get("restored") or any(part.get("protrudes") for part in parse.get("parts", [])):
            return part_figure(curve, parse, _title(parse), ROW)
        return _parse_row(in_axes(curve, "y_down"), parse)

    return sheets.grid([row(curve, parse) for curve, parse in zip(curves, parses, strict=True)], ROW, 1)


def correspondence_sheet(curves: Sequence[Curve], parses: Sequence[Parse]) -> str:
    """A panel for each curve, in which corresponding points share a colour and a number, and landmarks are named."""
    return sheets.grid([_corresponded(curve, parse) for curve, parse in zip(curves, parses, strict=True)], PANEL, 4)


def _parse_row(curve: Curve, parse: Parse) -> list[str]:
    root = _largest_parts(parse["tree"], curve)
    colours = dict(zip(root.leaves(), svg.PALETTE, strict=False))
    z = svg.fitted(curve.z, 16 + 16j, complex(CURVE_WIDTH - 32, ROW.imag - 76))
    facts = f"log-likelihood {parse['log_likelihood']:.1f}" + (", mirrored" if parse["mirrored"] else "")
    return [
        sheets.silhouette(z, curve.closed, svg.FAINT, 1),
        *(sheets.line(z[part.indices], stroke=colour, stroke_width=3) for part, colour in colours.items()),
        *(sheets.dot(end, 3.2, fill="white", stroke=svg.INK) for part in colours for end in z[part.indices[[0, -1]]]),
        sheets.caption(_title(parse), complex(CURVE_WIDTH / 2, ROW.imag - 34), CURVE_WIDTH, 14, font_weight="bold"),
        sheets.caption(facts, complex(CURVE_WIDTH / 2, ROW.imag - 16), CURVE_WIDTH),
        *_tree(root, curve, colours)[0],
    ]


def _largest_parts(tree: Tree, curve: Curve) -> _Part:
    """The top of the tree: the longest part is split until there is one for each colour."""
    count = len(curve.points)
    length = np.r_[0, np.cumsum(np.tile(abs(np.roll(curve.z, -1) - curve.z), 2))]
    root = _Part(tree, 0, np.arange(count + curve.closed) % count)
    while len(leaves := root.leaves()) < len(svg.PALETTE):
        divisible = [leaf for leaf in leaves if leaf.tree["children"] and leaf.depth < MAX_DEPTH]
        if not divisible:
            break
        part = max(
            divisible, key=lambda leaf: length[leaf.indices[0] + len(leaf.indices) - 1] - length[leaf.indices[0]]
        )
        for child in part.tree["children"]:
            steps = np.arange((child["end"] - child["start"]) % count + 1)
            part.children.append(_Part(child, part.depth + 1, (child["start"] + steps) % count))
    return root


def _tree(part: _Part, curve: Curve, colours: dict[_Part, str]) -> tuple[list[str], complex]:
    """The drawing of a part and all below it, and the middle of its top."""
    column = (ROW.real - CURVE_WIDTH) / len(colours)
    level = min((ROW.imag - 10) / (1 + max(leaf.depth for leaf in colours)), 110)
    side = min(column - 10, level - 28)
    below = [_tree(child, curve, colours) for child in part.children]
    x = np.mean([top.real for _, top in below]) if below else CURVE_WIDTH + column * (list(colours).index(part) + 0.5)
    top = complex(x, 10 + level * part.depth)
    z = svg.fitted(curve.z, top - side / 2, side * (1 + 1j))
    foot = top + 1j * (side + 11)
    drawn = [
        sheets.line(z, closed=curve.closed, stroke=svg.FAINT, stroke_width=0.5),
        *(sheets.line(z[leaf.indices], stroke=colours[leaf], stroke_width=2) for leaf in part.leaves()),
        sheets.caption(part.tree["symbol"], foot, column - 2, 10),
    ]
    for child_drawn, child_top in below:
        drawn += [svg.polyline(np.array([foot + 4j, child_top - 2j]), stroke=svg.FAINT), *child_drawn]
    return drawn, top


def _corresponded(curve: Curve, parse: Parse) -> list[str]:
    on_page = projection_of(curve, "y_down").flat

    def placed(points: Sequence[Sequence[float]]) -> np.ndarray:
        z = on_page(np.array([complex(*point) for point in points], complex))
        return svg.fitted(z, 34 + 24j, PANEL - (68 + 76j), like=on_page(curve.z))

    outline, points = placed(curve.points.tolist()), placed(parse["points"])
    drawn = [sheets.silhouette(outline, curve.closed, svg.FAINT, 1)]
    drawn += [sheets.dot(point, 2.6, fill=_hue(index / len(points))) for index, point in enumerate(points)]
    for index in range(0, len(points), max(1, len(points) // NUMBERED_POINTS)):
        drawn.append(sheets.dot(points[index], 7.5, fill=_hue(index / len(points)), stroke="white"))
        drawn.append(sheets.caption(str(index), points[index] + 3j, 30, 8, fill="white", font_weight="bold"))
    for name, point in zip(parse["landmarks"], placed(list(parse["landmarks"].values())), strict=True):
        outwards = np.exp(1j * np.angle(point - outline.mean()))
        drawn.append(sheets.dot(point, 9, fill="none", stroke=svg.INK, stroke_width=1.2))
        drawn.append(sheets.caption(name, point + 26 * outwards.real + 17j * outwards.imag + 4j, 80, 11))
    return [*drawn, sheets.caption(_title(parse), complex(PANEL.real / 2, PANEL.imag - 12), PANEL.real - 8)]


def _hue(share: float) -> str:
    return "#" + bytes(round(255 * channel) for channel in colorsys.hls_to_rgb(share, 0.42, 0.7)).hex()


def _title(parse: Parse) -> str:
    return ": ".join(words for words in (parse["name"], parse["label"]) if words)
