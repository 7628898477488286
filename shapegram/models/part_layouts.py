"""Where a label's parts lie on one outline: as a list that covers it, and as a tree."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from shapegram.geometry.outline import Outline
from shapegram.grammar.derivations import ROOT
from shapegram.grammar.views import View
from shapegram.kernels.cuts import nested, overlaps
from shapegram.results import Tree
from shapegram.shapes.label_model import LabelModel
from shapegram.shapes.part_grammar import spans_at
from shapegram.shapes.protrusions import Cuts, cuts_of, sharpened

MARGIN, GROUP = "margin", "group"
START, MIDDLE, END = ":start", ":middle", ":end"  # Landmarks whose names end so mark a part.
LEAST_BELIEF = 0.1  # In a cut that the tree shows within or around the parts.
ALIKE = 0.8  # Cuts that overlap by more are one node of the tree.
SNAPPING = 0.6  # A marked part that is carried to another curve takes the ends of a cut that overlaps it so much.


class Protrusion(NamedTuple):
    """It runs forward along the outline from one place to another, which may be past 1."""

    start: float
    end: float
    name: str
    kind: str


class PartLayout(NamedTuple):
    parts: list[Protrusion]  # In the outline's order.
    others: list[tuple[float, float]]  # Spans that lie within the parts, or hold some.

    def counts(self, label: LabelModel) -> dict[str, int]:
        return dict.fromkeys(label.parts.kinds, 0) | Counter(part.kind for part in self.parts)

    def tree(self, outline: Outline) -> Tree:
        """In the curve's own indices and direction. Margins fill whatever a node's other children leave of it."""
        spans = [*(part[:3] for part in self.parts), *((start, end, "") for start, end in self.others)]
        origin = max(spans, key=lambda span: span[1] - span[0])[0]
        spans = [((start - origin) % 1, end - start, name) for start, end, name in spans]
        spans.sort(key=lambda span: (round(span[0], 9), -span[1]))
        places = origin + np.array([(start, start + length) for start, length, _ in spans])
        indices = outline.nearest_index(places).tolist()
        root: Tree = {"symbol": ROOT, "start": indices[0][0], "end": indices[0][0], "children": []}
        open_nodes = [(root, 2.0, "")]
        for (start, length, name), (first, last) in zip(spans, indices, strict=True):
            while start + length / 2 > open_nodes[-1][1]:
                open_nodes.pop()
            parent, _, within = open_nodes[-1]
            name = name or (f"{within}/{len(parent['children']) + 1}" if within else "")
            parent["children"].append({"symbol": name or GROUP, "start": first, "end": last, "children": []})
            open_nodes.append((parent["children"][-1], start + length, name))
        return _finished(root, outline.backwards)


def _finished(tree: Tree, backwards: bool) -> Tree:
    children: list[Tree] = []
    reached = tree["start"]
    for child in [*tree["children"], None] if tree["children"] else []:
        start = child["start"] if child else tree["end"]
        if start != reached:
            children.append({"symbol": MARGIN, "start": reached, "end": start, "children": []})
        if child:
            children.append(child)
            reached = child["end"]
    children = [_finished(child, backwards) for child in children]
    if backwards:
        return {"symbol": tree["symbol"], "start": tree["end"], "end": tree["start"], "children": children[::-1]}
    return {**tree, "children": children}


def lay_out_parts(
    label: LabelModel, view: View, places: np.ndarray, marks: Mapping[str, float], given: Mapping[str, float]
) -> PartLayout:
    """`places` are the view's at the atlas's positions. `marks` are all landmarks, and `given` the curve's own."""
    outline = view.outline
    if not outline.closed:
        return PartLayout([], [])
    cuts = cuts_of(outline)
    spans = cuts.spans
    named = label.parts.parse(cuts, spans_at(spans, places, label.atlas.positions, backwards=view.backwards))
    marked = _marked_parts(marks, given, cuts, outline)
    if not (named or marked):
        return PartLayout([], [])
    chosen, by_belief = np.array([one.cut for one in named], np.int64), np.argsort(-cuts.belief, kind="stable")
    order = np.concatenate([chosen, by_belief[cuts.belief[by_belief] > LEAST_BELIEF]])
    kept = nested(cuts.rows["start"].copy(), cuts.rows["end"].copy(), order, cuts.points, ALIKE)
    ends = _sharp_ends(outline, cuts, kept)
    parts = [Protrusion(*span, one.name, one.kind) for one, span in zip(named, ends, strict=False)]
    others = ends[len(named) :]
    for part in marked:
        parts = [*(other for other in parts if not _meet(part, other)), part]
        others = [other for other in others if not _meet(part, other)]
    return PartLayout(sorted(parts), others)


def _sharp_ends(outline: Outline, cuts: Cuts, kept: np.ndarray) -> list[tuple[float, float]]:
    """Each cut's ends, at the bottoms of their notches. Ends that were shared or in order stay so."""
    if not len(kept):
        return []
    rows = cuts.rows[kept]
    points, which = np.unique(np.concatenate([rows["start"], rows["end"] % cuts.points]), return_inverse=True)
    places = np.maximum.accumulate(sharpened(outline, points / cuts.points, 1 / cuts.points))
    starts, ends = np.minimum(places, places[0] + 1)[which].reshape(2, -1)
    ends += rows["end"] // cuts.points
    return list(zip((starts % 1).tolist(), (starts % 1 + ends - starts).tolist(), strict=True))


def _meet(one: tuple[float, ...] | Protrusion, other: tuple[float, ...] | Protrusion) -> bool:
    offset = (other[0] - one[0]) % 1
    return offset < one[1] - one[0] - 1e-9 or offset + other[1] - other[0] > 1 + 1e-9


def _marked_parts(
    marks: Mapping[str, float], given: Mapping[str, float], cuts: Cuts, outline: Outline
) -> list[Protrusion]:
    """A marked part goes the shorter way between its ends, unless its middle is marked too."""
    parts = []
    for name in (mark.removesuffix(START) for mark in marks if mark.endswith(START)):
        if name + END not in marks:
            continue
        start, end = marks[name + START] % 1, marks[name + END] % 1
        length = (end - start) % 1
        if length > 0.5 if name + MIDDLE not in marks else (marks[name + MIDDLE] - start) % 1 > length:
            start, length = end, 1 - length
        fit = overlaps(np.array([[start, length]]), cuts.spans)[0] * (cuts.belief > LEAST_BELIEF)
        span = start, start + length
        if name + START not in given and fit.max(initial=0) > SNAPPING:
            (span,) = _sharp_ends(outline, cuts, fit.argmax(keepdims=True))
        if length:
            parts.append(Protrusion(*span, name, name))
    return parts
