"""Scene parsing (§4.2.2): propose, screen and parse, then take objects in turn so that no evidence counts twice."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from shapegram.detection.outlines.bending import fit
from shapegram.detection.outlines.cues import Cues, measure_cues, screening_cues
from shapegram.detection.outlines.proposals import PosedTemplates, Proposal, distinct, propose
from shapegram.detection.outlines.pyramid import RADIUS, EdgeMap, Pyramid
from shapegram.detection.outlines.templates import POINTS, Template
from shapegram.detection.suppression import MOSTLY, Candidates, in_turn
from shapegram.geometry.polygons import filled, radius_of, sampled
from shapegram.work import Progress, parallel_map

FIRST_SCREENED, LATER_SCREENED = 72, 24
PARSED, PARSED_IF_OPEN = 12, 40  # In a batch. An open curve has no colours to be screened by.
CELLS = (0.1, 0.05)
MARGIN = 0.45
PROMISING = 0.75  # A further proposal is screened if its match is this share of a found object's.
MIRRORING = 1.0  # Nats, so that a symmetric shape is read the way round that it was taught.
INWARDS = 0.06  # In radii. An edge has two sides, so two objects that touch may each use it.
CLAIM_RADIUS = 40


class Screened(NamedTuple):
    """A proposal with the edges around it."""

    proposal: Proposal
    edge_map: EdgeMap
    first_score: float  # The part of its score that needs no parse.


class Candidate(NamedTuple):
    template: Template
    z: np.ndarray  # In the photograph.
    cues: Cues
    score: float


class SearchLimits(NamedTuple):
    """The range of the longer side of an object's box, the most objects, and the score of a likely one."""

    sizes: tuple[float, float]
    most: int
    threshold: float


def parse_scene(
    pyramid: Pyramid, poses: tuple[PosedTemplates, PosedTemplates], limits: SearchLimits, progress: Progress
) -> list[Candidate]:
    """The objects, best first. Proposals are parsed a batch at a time, for as long as batches find something."""

    def proposed(level: int) -> list[Proposal]:
        progress(0.5 * level / len(pyramid.levels), "Looking for likely places")
        return propose(pyramid.levels[level], poses, limits.sizes)

    found = parallel_map(proposed, range(len(pyramid.levels)))
    waiting = sorted((proposal for level in found for proposal in level), key=lambda proposal: -proposal.match)
    size = PARSED if poses[0].templates[0].closed else PARSED_IF_OPEN
    screened: list[Screened] = []
    candidates: list[Candidate] = []
    objects: list[Candidate] = []
    likely: list[Candidate] = []
    gain = -math.inf  # The most that a parse has added to a first score.
    while waiting or screened:
        progress(0.5 + 0.5 * len(likely) / limits.most, "Parsing the likely places")
        fresh, waiting = distinct(waiting, LATER_SCREENED if candidates else FIRST_SCREENED)
        screened += [_screened(pyramid, proposal) for proposal in fresh]
        screened = sorted(
            (entry for entry in screened if not candidates or entry.first_score + gain > limits.threshold),
            key=lambda entry: -entry.first_score,
        )
        batch, screened = screened[:size], screened[size:]
        parsed = parallel_map(lambda entry: _parsed(pyramid, entry), batch)
        gain = max([gain, *(found.score - entry.first_score for found, entry in zip(parsed, batch, strict=True))])
        candidates += parsed
        objects, before = explain(candidates, limits.most), len(likely)
        likely = [found for found in objects if found.score > limits.threshold]
        if not before < len(likely) < limits.most:
            break
        least = PROMISING * min(found.cues.match for found in likely)
        waiting = [proposal for proposal in waiting if proposal.match > least]
        waiting = list(itertools.compress(waiting, _unexplained(waiting, likely)))
        screened = list(itertools.compress(screened, _unexplained([entry.proposal for entry in screened], likely)))
    return objects


def explain(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """The best candidate, then the best on the evidence that it leaves, and so on."""
    if not candidates:
        return []
    inner = np.array([_just_inside(candidate.template, candidate.z) for candidate in candidates])
    scores, support = np.array([(candidate.score, max(candidate.cues.support, 0)) for candidate in candidates]).T
    picks = in_turn(Candidates(scores, lambda index: _claims(candidates[index], inner), support))
    return [candidates[index]._replace(score=score) for index, score in itertools.islice(picks, count)]


def _screened(pyramid: Pyramid, proposal: Proposal) -> Screened:
    edge_map = pyramid.crop(proposal.z, RADIUS, MARGIN)
    return Screened(
        proposal, edge_map, screening_cues(edge_map, proposal.template, proposal.z, proposal.match, pyramid.side).score
    )


def _parsed(pyramid: Pyramid, entry: Screened) -> Candidate:
    (template, rigid, match), edge_map, _ = entry
    z, bend = fit(edge_map, template, rigid, CELLS)
    cues = measure_cues(edge_map, template, z, match, bend, pyramid.side)
    return Candidate(template, z, cues, cues.score - MIRRORING * template.mirrored)


def _unexplained(proposals: list[Proposal], objects: list[Candidate]) -> np.ndarray:
    points = np.array([proposal.z[::4] for proposal in proposals]).reshape(-1, POINTS // 4)
    return np.any([_claims(found, points) for found in objects], axis=0).mean(axis=1) < MOSTLY / 2


def _just_inside(template: Template, z: np.ndarray) -> np.ndarray:
    return z - INWARDS * radius_of(z) * template.normals(z) * template.closed


def _claims(found: Candidate, points: np.ndarray) -> np.ndarray:
    """Which points lie in the object or, if it is an open curve, on it."""
    scale, corner = CLAIM_RADIUS / radius_of(found.z), complex(found.z.real.min(), found.z.imag.min())
    z, points = ((at - corner) * scale + 8 + 8j for at in (found.z, points))
    shape = int(z.imag.max()) + 9, int(z.real.max()) + 9
    if not found.template.closed:
        side = 2 * INWARDS * CLAIM_RADIUS * found.template.normals(z)
        z = np.concatenate((z + side, (z - side)[::-1]))
    return sampled(filled(z, shape), points) > 0
