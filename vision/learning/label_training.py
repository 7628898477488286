"""Training the grammar of one label: the unit of work that spreads over threads and workers."""

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import orjson

from vision.correspondence.building import Placed, Specimen, build_atlas
from vision.curves.curve import Curve
from vision.curves.preparation import canonical
from vision.curves.subsampling import sample_places
from vision.grammar.chart import Parser
from vision.grammar.document import grammar_document, read_grammar
from vision.grammar.grammar import Derivation, Grammar
from vision.grammar.views import View, charts_of, views_of
from vision.label_model import LabelModel
from vision.learning.bands import learned_bands
from vision.learning.em import RAREST_MIRROR, combined, em_rounds, expect, expect_one, maximise
from vision.learning.options import TrainingOptions
from vision.learning.parzen import with_parzen_midpoints
from vision.learning.priors import Priors
from vision.learning.seeding import first_grammar
from vision.model import History
from vision.structure.search import search_structure
from vision.work import Checkpoint, Progress, parallel_map, portion, silent

# How much better a mirror image must match to be taken for one.
MIRROR_MARGINS = {"auto": 1.4, "yes": 1.0, "no": None}
SETTLED = 0.002  # EM stops when a round gains less than this many nats a point.
SEARCH_SECONDS_PER_CURVE, MOST_SEARCH_SECONDS = 2, 90
SECONDS_BETWEEN_CHECKPOINTS = 2.0


def train_label(
    curves: Sequence[Curve], options: TrainingOptions, progress: Progress = silent, checkpoint: Checkpoint | None = None
) -> dict[str, Any]:
    """A JSON part for `assemble`. The curves all have one label."""
    progress(0, "matching the outlines")
    specimens = [_specimen(curve) for curve in curves]
    atlas, examples = build_atlas(specimens, MIRROR_MARGINS[options.mirror])
    mirrored = float(np.mean([example.view.mirrored for example in examples]))
    mirror = {"auto": max(mirrored, RAREST_MIRROR), "yes": 0.5, "no": 0.0}[options.mirror]
    grammar = first_grammar(atlas, examples, curves[0], options)
    grammar = replace(grammar, labels=(curves[0].label,), mirror=(mirror,))
    views, report = _views(specimens, examples, grammar), None
    taught, rest = views, portion(progress, 0.1, 1)
    if options.structure == "search":
        seconds = options.search_seconds or min(SEARCH_SECONDS_PER_CURVE * len(curves), MOST_SEARCH_SECONDS)
        grammar, report, sharper = search_structure(
            [e.view for e in examples], grammar, seconds, portion(progress, 0, 0.9)
        )
        # A search that is cut short by the clock may end elsewhere next time, so its EM cannot be resumed.
        taught, rest, checkpoint = views + [[view] for view in sharper], portion(progress, 0.9, 1), None
    priors = Priors(grammar, sparsity=options.sparsity)
    grammar, history = _fit(priors, taught, options.rounds, portion(rest, 0, 0.75), checkpoint)
    held_out, derivations = _held_out(grammar, priors, taught, len(views), portion(rest, 0.75, 1))
    if options.banded:
        grammar = replace(grammar, bands=learned_bands(grammar, derivations))
    grammar = grammar.trimmed()
    if options.midpoint_family == "parzen":
        grammar = with_parzen_midpoints(grammar, views)
    label = LabelModel(grammar, atlas, held_out)
    return {"grammar": grammar_document(grammar), "label": label.to_document(), "history": history, "structure": report}


def _specimen(curve: Curve) -> Specimen:
    outline = canonical(curve)
    return Specimen(outline, {name: outline.place_of(complex(*point)) for name, point in curve.landmarks.items()})


def _views(specimens: Sequence[Specimen], examples: list[Placed], grammar: Grammar) -> list[list[View]]:
    """Each curve's views. Where landmarks have settled which is the true one, EM gets no other."""
    views = [
        views_of(outline, sample_places(outline, grammar.resolution, grammar.sampling), mirrors=grammar.mirror[0] > 0)
        for outline, _ in specimens
    ]
    for index, settled, _ in examples:
        if len(specimens[index].landmarks) >= 3:
            way = settled.mirrored, settled.backwards
            views[index] = [view for view in views[index] if (view.mirrored, view.backwards) == way]
    return views


def _fit(
    priors: Priors, views: list[list[View]], rounds: int, progress: Progress, checkpoint: Checkpoint | None
) -> tuple[Grammar, History]:
    grammar = priors.centre
    history = History(label=grammar.labels[0], log_likelihood=[], log_posterior=[])
    if checkpoint and (state := checkpoint.load()):
        document, history = orjson.loads(state)
        grammar = read_grammar(document)
    likelihoods, posteriors = history["log_likelihood"], history["log_posterior"]

    def within_round(fraction: float, message: str, log_likelihood: float | None = None) -> None:
        progress((len(posteriors) + fraction) / rounds, f"round {len(posteriors) + 1} of EM")

    results, saved = em_rounds(grammar, priors, views, within_round), time.monotonic()
    least_gain = SETTLED * np.mean([len(own[0].z) for own in views])
    while len(posteriors) < rounds and not (len(posteriors) > 1 and abs(posteriors[-1] - posteriors[-2]) < least_gain):
        result = next(results)
        grammar = result.improved
        likelihoods.append(result.log_likelihood / len(views))
        posteriors.append(result.log_posterior / len(views))
        if checkpoint and time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS:
            checkpoint.save(orjson.dumps([grammar_document(grammar), history]))
            saved = time.monotonic()
        progress(len(posteriors) / rounds, f"round {len(posteriors)} of EM", likelihoods[-1])
    return grammar, history


def _held_out(
    grammar: Grammar, priors: Priors, views: list[list[View]], count: int, progress: Progress
) -> tuple[np.ndarray, list[Derivation]]:
    """For the first `count` curves, each one's score and best parse after an M step that leaves its own counts out."""
    total, parser = expect(grammar, views, portion(progress, 0, 0.3)), Parser(grammar)

    def score(index: int) -> tuple[float, Derivation]:
        progress(0.3 + 0.7 * index / count, "leaving each curve out")
        others = combined(total, expect_one(parser, views[index]), -1)
        without = maximise(grammar, priors, others, len(views) - 1)
        best, _, chart = charts_of(Parser(without), views[index], summed=False)[0]
        return best, parser.derivation(chart)

    scores, derivations = zip(*parallel_map(score, range(count)), strict=True)
    return np.array(scores), list(derivations)
