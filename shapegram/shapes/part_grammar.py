"""A label's parts as symbols: outline → margin part margin part …, where any part may be absent.

Each symbol has a usual span of the atlas's positions, a probability and a form. Symbols of like form are of one
*kind*, and a kind of several symbols may also repeat where no symbol stands.
"""

import string
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field, with_config
from typing_extensions import TypedDict

from shapegram.documents import STRICT, Name, Share
from shapegram.geometry.curve import Curve
from shapegram.geometry.outline import canonical
from shapegram.kernels.cuts import overlaps
from shapegram.kernels.warping import map_places
from shapegram.shapes.atlas import Atlas
from shapegram.shapes.protrusions import Cuts, cuts_of

SAME_PART = 0.5  # The overlap of positions at which two examples show the same part.
NAMING = 0.25  # The least overlap at which a part takes a symbol's name.
RAREST = 0.25  # The least share of the examples that must show a symbol.
POOLING = 0.3  # How far the label's other examples can move the belief in a cut.
FORM_UNITS = np.log([2.5, 1.8])  # Parts whose area and slenderness differ by less than these factors are of one kind.
OTHER = "other"
MAX_SYMBOLS = 256


@with_config(STRICT)
class PartSymbol(TypedDict):
    name: Name
    kind: Name
    start: Share  # A position of the atlas,
    span: Share  # and how far on from it the part ends.
    probability: Share
    area: Annotated[float, Field(gt=0, le=1)]  # As a share of the whole.
    slenderness: Annotated[float, Field(gt=0, le=1e9)]


class NamedCut(NamedTuple):
    cut: int
    name: str
    kind: str


class PartGrammar:
    def __init__(self, symbols: Sequence[PartSymbol]) -> None:
        self.symbols = list(symbols)
        columns = [[s["start"], s["span"], s["probability"], s["area"], s["slenderness"]] for s in symbols]
        table = np.reshape(columns, (-1, 5))
        self._spans, self._probability, self._forms = table[:, :2].copy(), table[:, 2], np.log(table[:, 3:])

    @cached_property
    def kinds(self) -> Counter[str]:
        return Counter(symbol["kind"] for symbol in self.symbols)

    @cached_property
    def _repeats(self) -> np.ndarray:
        return np.array([self.kinds[symbol["kind"]] > 2 for symbol in self.symbols], bool)

    def parse(self, cuts: Cuts, spans: np.ndarray) -> list[NamedCut]:
        """The best cuts, in order round the outline. `spans` are theirs among the atlas's positions."""
        overlap = overlaps(spans, self._spans)
        unlike = abs((cuts.forms[:, None] - self._forms) / FORM_UNITS).max(axis=2)
        expected = np.maximum(self._probability * overlap**2, 0.5 * self._repeats * (unlike < 0.5))
        # The square root lets the label lift a weak cut, and never one with no evidence at all.
        chosen = cuts.best(cuts.belief + POOLING * (2 * expected.max(axis=1, initial=0) - 0.5) * np.sqrt(cuts.belief))
        return self._named(chosen.tolist(), overlap[chosen] * (unlike[chosen] < 2), unlike[chosen])

    def _named(self, chosen: list[int], overlap: np.ndarray, unlike: np.ndarray) -> list[NamedCut]:
        """Each symbol names the cut that it overlaps most. Any other cut is an extra one of the likest kind."""
        symbol_of: dict[int, PartSymbol] = {}
        while overlap.size and overlap.max() >= NAMING:
            row, column = divmod(int(overlap.argmax()), overlap.shape[1])
            symbol_of[row] = self.symbols[column]
            overlap[row], overlap[:, column] = 0, 0
        named, extras = [], Counter[str]()
        for row, cut in enumerate(chosen):
            if symbol := symbol_of.get(row):
                named.append(NamedCut(cut, symbol["name"], symbol["kind"]))
                continue
            kind = self.symbols[unlike[row].argmin()]["kind"] if unlike[row].min(initial=2) < 1.5 else OTHER
            extras[kind] += 1
            named.append(NamedCut(cut, f"{kind} +{extras[kind]}", kind))
        return named


def spans_at(spans: np.ndarray, places: np.ndarray, positions: np.ndarray, *, backwards: bool) -> np.ndarray:
    """Spans of an outline as spans of the atlas, given the `places` at its `positions`, which may run `backwards`."""
    starts = 1 - spans.sum(axis=1) if backwards else spans[:, 0]
    first, last = map_places(np.concatenate([starts, starts + spans[:, 1]]), places, positions, True).reshape(2, -1)
    return np.column_stack([first % 1, last - first])


def learn_part_grammar(atlas: Atlas) -> PartGrammar:
    """Hard EM: the parts that the examples agree on become symbols, and the examples are parsed again with them."""
    if not atlas.closed:
        return PartGrammar([])
    examples = [_example(z, atlas) for z in atlas.outlines]
    chosen = [cuts.best(cuts.belief) for cuts, _ in examples]
    grammar = _agreed(examples, chosen)
    return _agreed(examples, [np.array([one.cut for one in grammar.parse(*example)], int) for example in examples])


def _example(z: np.ndarray, atlas: Atlas) -> tuple[Cuts, np.ndarray]:
    outline = canonical(Curve(z))
    cuts = cuts_of(outline)
    step = -1 if outline.backwards else 1
    positions = np.unwrap(step * atlas.positions[outline.index[:-1]], period=1)
    spans = spans_at(cuts.spans, outline.along[:-1], positions, backwards=False)
    if outline.backwards:
        spans[:, 0] = -spans.sum(axis=1) % 1
    return cuts, spans


def _agreed(examples: Sequence[tuple[Cuts, np.ndarray]], chosen: Sequence[np.ndarray]) -> PartGrammar:
    """The span that most examples show becomes a symbol, then the commonest of those that are left, and so on."""
    spans = np.concatenate([own[picks] for (_, own), picks in zip(examples, chosen, strict=True)])
    forms = np.concatenate([cuts.forms[picks] for (cuts, _), picks in zip(examples, chosen, strict=True)])
    overlap, rows = overlaps(spans, spans), list[list[float]]()
    overlap[overlap < SAME_PART] = 0
    while overlap.any() and len(rows) < MAX_SYMBOLS:
        central = overlap.sum(axis=1).argmax()
        members = np.flatnonzero(overlap[central])
        if len(members) < RAREST * len(examples):
            break
        rows.append([*spans[central], min(len(members) / len(examples), 1), *np.median(forms[members], axis=0)])
        overlap[members], overlap[:, members] = 0, 0
    table = np.reshape(sorted(rows), (-1, 5))
    kinds = _kinds(table[:, 3:])
    numbers = [kinds[: index + 1].count(kind) for index, kind in enumerate(kinds)]
    return PartGrammar(
        [
            PartSymbol(
                name=f"{kind} {number}" if kinds.count(kind) > 1 else kind,
                kind=kind,
                start=start,
                span=min(span, 1),
                probability=probability,
                area=np.exp(area).item(),
                slenderness=np.exp(slenderness).item(),
            )
            for kind, number, (start, span, probability, area, slenderness) in zip(
                kinds, numbers, table.tolist(), strict=True
            )
        ]
    )


def _kinds(forms: np.ndarray) -> list[str]:
    """A word for each form. Like forms share one, and unlike ones that have the same word get letters."""
    from scipy.cluster.hierarchy import fclusterdata

    units = forms / FORM_UNITS
    groups = fclusterdata(units, 1, "distance", "chebyshev").tolist() if len(forms) > 1 else [1] * len(forms)
    words = {group: _word(forms[np.equal(groups, group)]) for group in groups}
    names = {}
    for group, word in words.items():
        namesakes = [other for other in words if words[other] == word]
        names[group] = word if len(namesakes) == 1 else f"{word} {string.ascii_uppercase[namesakes.index(group) % 26]}"
    return [names[group] for group in groups]


def _word(forms: np.ndarray) -> str:
    (area, slenderness), count = np.exp(np.median(forms, axis=0)), len(forms)
    if slenderness > 4:
        return "stalk" if count == 1 else "limb"
    if area > 0.015:
        return "lobe"
    return "tip" if count == 1 else "tooth"
