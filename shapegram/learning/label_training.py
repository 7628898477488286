"""Training the grammar of one label: the unit of work that spreads over threads and workers."""

import time
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
import orjson
from pydantic import with_config
from typing_extensions import TypedDict

from shapegram.arrays import even_indices
from shapegram.documents import STRICT
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.geometry.outline import canonical, sample_places
from shapegram.geometry.resampling import even_places
from shapegram.grammar.document import grammar_document, read_grammar
from shapegram.grammar.rules import RAREST_MIRROR, Grammar
from shapegram.grammar.views import View, views_of
from shapegram.kernels.warping import map_places
from shapegram.learning.bands import learned_bands
from shapegram.learning.cross_validation import cross_validate
from shapegram.learning.em import Priors, em_rounds
from shapegram.learning.initial_grammar import first_grammar
from shapegram.learning.mending import broken_examples
from shapegram.learning.parzen import with_parzen_midpoints
from shapegram.learning.structure.search import search_structure
from shapegram.learning.training_options import TrainingOptions
from shapegram.shapes.folds import groups_of, kept_together
from shapegram.shapes.label_model import FINE_EXAMPLES, FINE_POINTS, LabelModel
from shapegram.shapes.margins import MarginModel
from shapegram.shapes.registration import Placed, Specimen, atlas_and_mirror
from shapegram.work import Checkpoint, Progress, portion, silent

SETTLED = 0.002  # EM stops when a round gains less than this many nats a point.
SEARCH_SECONDS_PER_CURVE, MOST_SEARCH_SECONDS = 2, 90
SECONDS_BETWEEN_CHECKPOINTS = 2.0


@with_config(STRICT)
class History(TypedDict):
    """For each round of EM, the mean over the label's curves."""

    label: str | None
    log_likelihood: list[float]
    log_posterior: list[float]


def train_label(
    curves: Sequence[Curve], options: TrainingOptions, progress: Progress = silent, checkpoint: Checkpoint | None = None
) -> dict[str, Any]:
    """Train the grammar of curves that all have one label, and give it as JSON for `assemble` to join."""
    progress(0, "matching the outlines")
    specimens = [_specimen(curve) for curve in curves]
    atlas, examples, mirror = atlas_and_mirror(specimens, options.mirror)
    broken = broken_examples([outline for outline, _ in specimens], atlas, examples, mirrors=mirror > RAREST_MIRROR)
    if options.decomposition:
        broken.pop(0, None)  # The cuts are indices into the first curve as it was given.
    if broken:
        for index, whole in broken.items():
            specimens[index] = _specimen(replace(curves[index], points=as_pairs(whole.z)))
        atlas, examples, mirror = atlas_and_mirror(specimens, options.mirror)

    def seed(without: Container[int] = ()) -> Grammar:
        first = first_grammar(atlas, examples, curves[0], options, without)
        return replace(first, labels=(curves[0].label,), mirror=(mirror,))

    start, report = seed(), None
    views = taught = _views(specimens, examples, start)
    if options.structure == "search":
        seconds = options.search_seconds or min(SEARCH_SECONDS_PER_CURVE * len(curves), MOST_SEARCH_SECONDS)
        start, report, sharper = search_structure([e.view for e in examples], start, seconds, portion(progress, 0, 0.8))
        # A search that is cut short by the clock may end elsewhere next time, so its EM cannot be resumed.
        taught, progress, checkpoint = views + [[view] for view in sharper], portion(progress, 0.8, 1), None
    priors = Priors(start, sparsity=options.sparsity)
    grammar, history = _fit(priors, taught, options.rounds, portion(progress, 0, 0.5), checkpoint)

    def learn(others: list[list[View]], without: Container[int], watch: Progress) -> Grammar:
        own = replace(priors, centre=start if report else seed(without))
        rounds = list(islice(em_rounds(own.centre, own, others, watch), len(history["log_posterior"])))
        return _finished(replace(rounds[-1].improved if rounds else own.centre, mirror=grammar.mirror), others, options)

    together = kept_together(curves, [outline for outline, _ in specimens], groups_of(curves))
    held_out, derivations = cross_validate(grammar, taught, together, learn, portion(progress, 0.5, 1))
    if options.banded:
        grammar = replace(grammar, bands=learned_bands(grammar, derivations))
    label = LabelModel(_finished(grammar, views, options).trimmed(), atlas, held_out)
    if atlas.closed:
        # A searched grammar composes forms that no example has, so its samples cannot borrow one's margin.
        fine = None if options.structure == "search" else _fine_examples(examples, atlas.positions)
        label = replace(label, margins=MarginModel.of([outline for outline, _ in specimens]), fine_examples=fine)
    document = grammar_document(label.grammar)
    mended = [[index, whole.missing, as_pairs(whole.z).tolist()] for index, whole in broken.items()]
    return {
        "grammar": document,
        "label": label.to_document(),
        "history": history,
        "structure": report,
        "mended": mended,
    }


def _fine_examples(examples: list[Placed], positions: np.ndarray) -> np.ndarray:
    chosen, fine = [examples[at] for at in even_indices(len(examples), FINE_EXAMPLES)], even_places(FINE_POINTS, True)
    return np.array([view.at(map_places(fine, positions, places, True)) for _, view, places in chosen])


def _finished(grammar: Grammar, views: list[list[View]], options: TrainingOptions) -> Grammar:
    return with_parzen_midpoints(grammar, views) if options.midpoint_family == "parzen" else grammar


def _specimen(curve: Curve) -> Specimen:
    outline = canonical(curve)
    return Specimen(outline, outline.places_of(curve.landmarks))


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
