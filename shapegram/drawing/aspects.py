"""The AND-OR graph of a keypoint grammar: the OR node, and under it each aspect's junction tree of triplets."""

import numpy as np

from shapegram import svg
from shapegram.detection.keypoints.keypoint_grammar import Aspect, KeypointGrammar
from shapegram.detection.keypoints.lattices import BINS
from shapegram.drawing.sheets import MARGIN, caption, dot, moved

PANEL = complex(280, 310)
COLUMNS = 4
TOP = 70
BUS = 14  # How far above a row its branches from the OR node run.
STROKE = 13
# An edge lies across its gradient, and looks the same when the gradient is reversed.
EDGES = 1j * np.exp(2j * np.pi * np.arange(BINS // 2) / BINS)


def aspect_graph(grammar: KeypointGrammar) -> str:
    count = len(grammar.aspects)
    width = min(count, COLUMNS) * PANEL.real + 2 * MARGIN
    root = complex(width / 2, 26)
    branches, panels = [], []
    for index, (label, aspect) in enumerate(grammar.aspects):
        row, column = divmod(index, COLUMNS)
        corner = complex(MARGIN + column * PANEL.real, TOP + row * PANEL.imag)
        branches.append(_branch(root, corner + PANEL.real / 2))
        title = f"{grammar.labels[label].title}, aspect {index}"
        panels.append(moved(_panel(aspect, title, svg.PALETTE[index % len(svg.PALETTE)]), corner))
    height = TOP + PANEL.imag * -(-count // COLUMNS)
    return svg.document(width, height, [*branches, *_gate(root, "OR", svg.INK), *panels])


def _branch(root: complex, end: complex) -> str:
    """Down the middle, between the panels, and then along the top of the row."""
    level = 1j * (end.imag - BUS)
    path = np.array([root, root.real + level, end.real + level, end])
    return svg.polyline(path, stroke=svg.FAINT, stroke_width=1.5)


def _gate(at: complex, name: str, colour: str) -> list[str]:
    return [dot(at, 16, fill="white", stroke=colour, stroke_width=2), caption(name, at + 4j, 32, size=11)]


def _panel(aspect: Aspect, title: str, colour: str) -> list[str]:
    middle, room = PANEL.real / 2, PANEL.real - 2 * MARGIN
    places = svg.fitted(aspect.nodes.places, complex(24, 90), PANEL - complex(48, 124))
    triplets = [
        svg.polyline(places[corners], closed=True, fill=colour, fill_opacity=0.07, stroke=colour, stroke_opacity=0.35)
        for corners in aspect.triplets.corners
    ]
    return [
        *_gate(middle + 16j, "AND", colour),
        caption(title, middle + 50j, room),
        caption(f"{aspect.share:.0%} of the photographs, {len(places)} nodes", middle + 66j, room, size=11),
        *triplets,
        *(_node(*node, colour) for node in zip(places, aspect.nodes.filters, aspect.visibility, strict=True)),
    ]


def _node(at: complex, weights: np.ndarray, visibility: float, colour: str) -> str:
    """A dot, crossed by the edges that the node looks for."""
    strength = (weights.reshape(-1, 2, BINS // 2).sum(axis=1).clip(0) ** 2).sum(axis=0)
    strokes = [
        svg.polyline(
            at + STROKE * share * edge * np.array([-1, 1]), stroke=svg.INK, stroke_opacity=share, stroke_width=1.5
        )
        for edge, share in zip(EDGES, (strength / (strength.max() or 1)).tolist(), strict=True)
        if share > 0.5
    ]
    tip = svg.text(f"Found in {visibility:.0%} of the aspect's photographs", "title")
    return svg.element("g", [tip, *strokes, dot(at, 3.5, fill=colour)])
