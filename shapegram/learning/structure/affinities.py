"""Estimates of what replacements and merges would do to the likelihood, from one pass of inside and outside."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shapegram.grammar.parser import Parser
from shapegram.grammar.rules import Grammar
from shapegram.work import parallel_map

REACH = 1.7  # Symbols are compared on spans up to this much shorter or longer than their bands allow.
WORST_RATIO = -40.0  # For a span that a symbol cannot derive at all.
FAINTEST = -30.0  # A log posterior below this is the outside pass's rounding.


class Affinities(NamedTuple):
    """Matrices [y, x] of nats over the curves, and how often each symbol is used."""

    replacing: np.ndarray  # The change if x stood wherever y does.
    merging: np.ndarray  # The change if x and y could each stand where the other does.
    uses: np.ndarray


def affinities(grammar: Grammar, curves: Sequence[np.ndarray]) -> Affinities:
    parser = Parser(replace(grammar, bands=np.clip(grammar.bands * [1 / REACH, REACH], 0, 1)))
    each = parallel_map(lambda z: _of_curve(parser, z), curves)
    return Affinities(*(np.sum(column, axis=0) for column in zip(*each, strict=True)))


def _of_curve(parser: Parser, z: np.ndarray) -> Affinities:
    score = parser.log_likelihood(z)
    inside, outside = (weights.reshape(len(weights), -1) for weights in parser.inside_outside(z))
    log_posterior = inside + outside - score
    seen = (log_posterior > FAINTEST).any(axis=0)
    inside, log_posterior = inside[:, seen], log_posterior[:, seen]
    outside = np.where(log_posterior > FAINTEST, outside[:, seen] - score, -np.inf)
    posterior = np.exp(log_posterior)
    uses = posterior.sum(axis=1)
    return Affinities(_negative_divergence(inside, posterior), _interchange(inside, outside, uses), uses)


def _negative_divergence(inside: np.ndarray, posterior: np.ndarray) -> np.ndarray:
    """Σ count(y on a span) · log inside(x) / inside(y): the spans that y parses are its samples (§5.4.1)."""
    rows = []
    for own, counts in zip(inside, posterior, strict=True):
        spans = np.flatnonzero(counts > 1e-3)
        rows.append(np.maximum(inside[:, spans] - own[spans], WORST_RATIO) @ counts[spans])
    return np.array(rows)


def _interchange(inside: np.ndarray, outside: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """Symbols are interchangeable if the outside weights of each fall on spans that the other derives well (§5.5.2).

    Σ outside(y) · inside(x) is the likelihood, relative to the curve's, with x put in one of y's places. After a
    merge each place gets either symbol's rules with probability one half.
    """
    unit = inside.max(axis=0)
    swapped = np.exp(np.minimum(outside + unit, 300)) @ np.exp(inside - unit).T
    places = np.maximum(uses, 1)[:, None]
    gain = np.log1p(swapped) + (places - 1) * np.log1p(np.minimum(swapped / places, 1)) - uses[:, None] * np.log(2)
    return gain + gain.T
