"""A grammar's rules as shapes, with its reused parts marked (after the thesis's Figure 2.7)."""

import numpy as np

from shapegram import svg
from shapegram.drawing import sheets
from shapegram.grammar.rules import Grammar
from shapegram.grammar.yields import Yields, reused_parts

PANEL = 170 + 160j
COLUMNS = 6
MAX_PANELS = 240
CHILD_COLOURS = svg.PALETTE[:2]
REUSED = "#b7efd8"
HEADER = 34


def rule_sheet(whole: Grammar, *, y_up: bool = False) -> str:
    """Each label's rules from the top down, as many as a sheet holds. Rules that draw a straight line are left out."""
    grammars = whole.by_label
    room = max(1, MAX_PANELS // COLUMNS // len(grammars)) * COLUMNS
    drawn, top = [], float(sheets.MARGIN)
    for grammar in grammars:
        panels, heading = _panels(grammar, room, y_up)
        drawn.append(svg.text(heading, x=sheets.MARGIN, y=top + 20, font_size=14, font_weight="bold"))
        for index, panel in enumerate(panels):
            row, column = divmod(index, COLUMNS)
            drawn.append(
                sheets.moved(panel, complex(sheets.MARGIN + column * PANEL.real, top + HEADER + row * PANEL.imag))
            )
        top += HEADER + -(-len(panels) // COLUMNS) * PANEL.imag
    key = "Each rule's first child is blue and its second orange. A child on green is a part that is reused."
    drawn.append(svg.text(key, x=sheets.MARGIN, y=top + 20))
    return svg.document(COLUMNS * PANEL.real + 2 * sheets.MARGIN, top + HEADER, drawn)


def _panels(grammar: Grammar, room: int, y_up: bool) -> tuple[list[list[str]], str]:
    """A panel for each starting form and rule, breadth first and turned as in an upright shape, and their heading."""
    yields, rules, starts, reused = Yields(grammar), grammar.rules, grammar.starts, reused_parts(grammar)
    panels: list[list[str]] = []
    turns: dict[int, complex] = {}
    waiting: list[int] = []

    def show(parent: str, children: list[int], curves: list[np.ndarray], probability: float) -> None:
        for child, z in zip(children, curves, strict=True):
            if child not in turns:
                turns[child] = np.exp(1j * np.angle(z[-1] - z[0]))
                waiting.append(child)
        names = [grammar.symbols[child] for child in children]
        drawn = [z.conj() if y_up else z for z in curves]
        panels.append(_panel(parent, names, drawn, [child in reused for child in children], probability))

    for start in np.argsort(-starts.probability)[: max(1, room // 4)]:
        curves = [np.exp(1j * starts.axis[start]) * z for z in yields.of_start(start)]
        show("S", [starts.left[start], starts.right[start]][: len(curves)], curves, starts.probability[start])
    while waiting and len(panels) < room:
        symbol = waiting.pop(0)
        for rule in [] if yields.is_straight(symbol) else yields.rules_of[symbol]:
            curves = [turns[symbol] * z for z in yields.of_rule(rule)]
            show(grammar.symbols[symbol], [rules.left[rule], rules.right[rule]], curves, rules.probability[rule])
    panels = panels[:room]
    return panels, f"{grammar.labels[0] or 'Rules'} ({len(panels)} of {grammar.rule_count:,} rules)"


def _panel(
    parent: str, names: list[str], curves: list[np.ndarray], reused: list[bool], probability: float
) -> list[str]:
    whole = np.concatenate(curves)
    curves = [svg.fitted(z, 20 + 16j, PANEL - (40 + 72j), like=whole) for z in curves]
    middle, room = PANEL.real / 2, PANEL.real - 10
    chance = f"  ({probability:.2f})" if probability < 0.95 else ""
    return [
        svg.element("rect", x=3, y=3, width=PANEL.real - 6, height=PANEL.imag - 6, rx=6, fill="none", stroke="#e4e7eb"),
        *(sheets.line(z, stroke=REUSED, stroke_width=10) for z, shared in zip(curves, reused, strict=True) if shared),
        svg.polyline(np.array([curves[0][0], curves[-1][-1]]), stroke=svg.FAINT, stroke_dasharray="2 4"),
        *(sheets.line(z, stroke=colour, stroke_width=2) for z, colour in zip(curves, CHILD_COLOURS, strict=False)),
        *(sheets.dot(end, 2.8, fill="white", stroke=svg.INK) for z in curves for end in z[[0, -1]]),
        sheets.caption(parent + chance, complex(middle, PANEL.imag - 30), room, font_weight="bold"),
        sheets.caption("→ " + " + ".join(names), complex(middle, PANEL.imag - 14), room, 10),
    ]
