"""All that a shape model knows about one label."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, NotRequired

import numpy as np
from pydantic import Field, with_config
from typing_extensions import TypedDict

from shapegram.documents import STRICT, Name, Share, packed, unpacked
from shapegram.errors import InputError
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import Outline, canonical, sample_places
from shapegram.geometry.procrustes import preshapes, procrustes_distances
from shapegram.geometry.resampling import even_places
from shapegram.grammar.derivations import derive
from shapegram.grammar.parser import LONGEST_COMPLETE, NoParse, Parser
from shapegram.grammar.rules import Grammar
from shapegram.grammar.views import View, best_score, view_preshapes, views_of
from shapegram.kernels.rings import resample
from shapegram.shapes.atlas import MARKED_POINTS, MATCHED_POINTS, PLAIN_POINTS, Anchors, Atlas
from shapegram.shapes.margins import PER_LEVEL, STATISTICS, MarginModel
from shapegram.shapes.part_grammar import MAX_SYMBOLS, PartGrammar, PartSymbol, learn_part_grammar
from shapegram.shapes.point_distribution import PointDistribution
from shapegram.shapes.registration import Specimen, build_atlas

STAND_IN_SAMPLES = 24
ANCHORING_EXAMPLES = 16
MAX_STORED_EXAMPLES = 1000
PLAINLY_WHOLE = 0.7  # The quantile of the examples' distances to their nearest others.
FINE_EXAMPLES, FINE_POINTS = 8, 512


@with_config(STRICT)
class LabelDocument(TypedDict):
    name: Name | None
    examples: NotRequired[dict[str, Any]]
    landmarks: NotRequired[dict[str, list[Share | None]]]
    parts: NotRequired[Annotated[list[PartSymbol], Field(max_length=MAX_SYMBOLS)]]
    margins: NotRequired[dict[str, Any]]
    fine_examples: NotRequired[dict[str, Any]]
    held_out: NotRequired[list[Annotated[float, Field(ge=-1e12, le=1e12)]]]


@dataclass(frozen=True, eq=False)
class LabelModel:
    grammar: Grammar
    learned_atlas: Atlas | None = None
    # Each training curve's `score` under a grammar that was learned without it.
    held_out: np.ndarray = field(default_factory=lambda: np.empty(0))
    stored_parts: PartGrammar | None = None
    margins: MarginModel | None = None
    # A few of the atlas's outlines at FINE_POINTS positions, which give samples their margins.
    fine_examples: np.ndarray | None = None

    @property
    def name(self) -> str | None:
        return self.grammar.labels[0]

    @cached_property
    def parser(self) -> Parser:
        return Parser(self.grammar)

    @cached_property
    def atlas(self) -> Atlas:
        """The corresponded training curves or, for a hand-built grammar, its corresponded samples."""
        if self.learned_atlas:
            return self.learned_atlas
        rng = np.random.default_rng(0)
        drawn = [derive(self.grammar, rng)[0] for _ in range(STAND_IN_SAMPLES)]
        curves = [Curve(as_pairs(z), self.grammar.closed) for z in drawn if len(z) > 1 + self.grammar.closed]
        if not curves:
            raise InputError("the grammar's samples are almost all bare lines; make its binary rules more probable")
        return build_atlas([Specimen(canonical(curve), {}) for curve in curves], None)[0]

    @cached_property
    def parts(self) -> PartGrammar:
        """As stored, or else learned from the atlas."""
        return self.stored_parts or learn_part_grammar(self.atlas)

    @cached_property
    def distribution(self) -> PointDistribution:
        return PointDistribution(self.examples)

    def distribution_without(self, outline: Outline) -> PointDistribution:
        """Without the example that is most like the outline, in either hand."""
        own = view_preshapes(outline, MATCHED_POINTS)
        nearest = procrustes_distances(own, self._rigid_examples[0], True).min(axis=0).argmin()
        return PointDistribution(np.delete(self.examples, nearest, axis=0))

    def is_plainly_whole(self, outline: Outline) -> bool:
        """Whether it is as near to some example as most examples are to another, so that no damage need be sought."""
        shapes, usual = self._rigid_examples
        own = preshapes(outline.resampled(MATCHED_POINTS))[None]
        return not outline.closed or procrustes_distances(own, shapes, True).min() < usual

    @cached_property
    def _rigid_examples(self) -> tuple[np.ndarray, float]:
        shapes = preshapes(np.array([resample(z, MATCHED_POINTS, self.grammar.closed) for z in self.examples]))
        apart = procrustes_distances(shapes, shapes, True) + np.eye(len(shapes))
        return shapes, float(np.quantile(apart.min(axis=1), PLAINLY_WHOLE)) if len(shapes) > 3 else 1e-9

    @property
    def has_both_hands(self) -> bool:
        return self.grammar.mirror[0] > 1e-3

    @cached_property
    def anchors(self) -> Anchors:
        atlas, parses = self.atlas, []
        for example in np.unique(np.linspace(0, len(atlas.outlines) - 1, ANCHORING_EXAMPLES).astype(int)).tolist():
            places = even_places(min(self.grammar.resolution, LONGEST_COMPLETE), atlas.closed)
            z = np.interp(places, atlas.places[example], atlas.outlines[example], period=atlas.closed or None)
            try:
                parses.append((example, places, self.parser.best(z)[1]))
            except NoParse:
                break
        return Anchors(atlas, len(self.grammar.symbols), parses)

    @cached_property
    def examples(self) -> np.ndarray:
        """Corresponded outlines, complex, of shape (examples, PLAIN_POINTS)."""
        return self.atlas.at(even_places(PLAIN_POINTS, self.grammar.closed))

    @cached_property
    def landmarks(self) -> dict[str, np.ndarray]:
        """Each landmark's fractional index into each of `examples`."""
        steps = PLAIN_POINTS - (not self.grammar.closed)
        return {name: positions * steps for name, positions in self.atlas.landmark_positions().items()}

    def views(self, outline: Outline) -> list[View]:
        return views_of(outline, sample_places(outline, self.grammar.resolution, self.grammar.sampling))

    def score(self, outline: Outline) -> tuple[float, bool]:
        """The log probability of the outline with its best parse, and whether that is of its mirror image."""
        score, view = best_score(self.parser, self.views(outline))
        return score, view.mirrored

    def score_if_any(self, outline: Outline) -> tuple[float, bool]:
        """As `score`, with a probability of 0 where there is no parse."""
        try:
            return self.score(outline)
        except NoParse:
            return -np.inf, False

    def to_document(self) -> LabelDocument:
        """The label's JSON, apart from its grammar, which is stored with those of the other labels."""
        document: LabelDocument = {"name": self.name, "held_out": self.held_out.tolist()}
        if atlas := self.learned_atlas:
            document["examples"] = packed(atlas.outlines, np.complex64)
            document["parts"] = self.parts.symbols
            marks = atlas.landmarks.items()
            document["landmarks"] = {name: [at if at >= 0 else None for at in row.tolist()] for name, row in marks}
        if self.margins and self.margins.levels:
            document["margins"] = packed(self.margins.rows)
        if self.fine_examples is not None:
            document["fine_examples"] = packed(self.fine_examples, np.complex64)
        return document

    @classmethod
    def from_document(cls, document: LabelDocument, grammar: Grammar) -> "LabelModel":
        atlas = _read_atlas(document, grammar.closed) if "examples" in document else None
        parts = PartGrammar(document["parts"]) if "parts" in document and atlas else None
        return cls(grammar, atlas, np.array(document.get("held_out", []), float), parts, *_read_fine_levels(document))


def _read_atlas(document: LabelDocument, closed: bool) -> Atlas:
    where = f"grammar.labels[{document['name']!r}]"
    outlines = unpacked(document["examples"], f"{where}.examples", (None, None), np.complex64).astype(complex)
    count, points = outlines.shape
    if not (0 < count <= MAX_STORED_EXAMPLES and 8 <= points <= MARKED_POINTS and outlines.std(axis=1).min() > 1e-3):
        raise InputError(f"{where}.examples must be outlines of about unit size; export the grammar again")
    landmarks = {name: np.array(positions, float) for name, positions in document.get("landmarks", {}).items()}
    for name, positions in landmarks.items():
        if len(positions) != count or np.isnan(positions).all():
            raise InputError(f"{where}.landmarks[{name!r}] needs an entry for each example, and one that is not null")
    return Atlas(outlines, landmarks, closed)


def _read_fine_levels(document: LabelDocument) -> tuple[MarginModel | None, np.ndarray | None]:
    where, margins, examples = f"grammar.labels[{document['name']!r}]", None, None
    if "margins" in document:
        rows = unpacked(document["margins"], f"{where}.margins", (None, None))
        if not len(rows) or rows.shape[1] not in range(PER_LEVEL, STATISTICS + 1, PER_LEVEL) or abs(rows).max() > 1e3:
            raise InputError(f"{where}.margins are not the statistics of margins; export the grammar again")
        margins = MarginModel(rows)
    if "fine_examples" in document:
        examples = unpacked(document["fine_examples"], f"{where}.fine_examples", (None, FINE_POINTS), np.complex64)
        if not len(examples) or not 1e-3 < examples.std(axis=1).min() <= abs(examples).max() < 1e3:
            raise InputError(f"{where}.fine_examples must be outlines of about unit size; export the grammar again")
    return margins, examples
