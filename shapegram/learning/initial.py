"""A grammar from one curve (§2.7, §2.9), and the richer grammars that EM can start from (§3.5, §3.6)."""

from dataclasses import replace

import numpy as np

from shapegram.grammar import midpoints
from shapegram.grammar.grammar import NONE, Grammar, Rules, Starts
from shapegram.grammar.triangles import midpoint_of, shape_of
from shapegram.learning.bands import bands_around
from shapegram.learning.decompositions import Decomposition

CONCENTRATION = 800.0
SHORTENING = 300.0  # ω of §2.9.


def grammar_from_curve(
    z: np.ndarray, decomposition: Decomposition, *, closed: bool, resolution: int, shares: np.ndarray | None = None
) -> Grammar:
    """A symbol for each span of the polygon z, named by its vertices. Any may shorten to one segment, and the
    smallest may lengthen. z may have a row for each of several corresponded polygons, whose mean is then taken.
    `shares` are the sides' parts of a parsed curve's points, and are equal by default.
    """
    z = np.atleast_2d(z)
    segments = z.shape[1] - (not closed)
    cuts = sorted(decomposition)
    spans = {(a % segments, b - a) for cut in cuts for a, b in (cut[:2], cut[1:])}
    if not closed:
        spans.add((0, segments))
    index = {span: number for number, span in enumerate(sorted(spans, key=lambda span: (-span[1], span[0])))}
    first, length = np.array(list(index)).T
    along = np.r_[0, np.cumsum(np.tile(np.full(segments, 1 / segments) if shares is None else shares, 2))]
    scale = along[first + length] - along[first]

    a, b, c = np.array(cuts).T
    parent, left, right = (
        np.array([index.get((start % segments, end - start), NONE) for start, end in zip(*ends, strict=True)])
        for ends in ((a, c), (a, b), (b, c))
    )
    p, q, r = (z[:, at % z.shape[1]] for at in (a, b, c))
    modes = shape_of(p, q, r).sum(axis=0) + np.array([0, 0, 1e-9])
    modes /= np.linalg.norm(modes, axis=1, keepdims=True)
    inner, top, sides = parent != NONE, parent == NONE, np.flatnonzero(length == 1)
    # A side that lengthens with probability (m − 1)/(2m − 1) has m segments on average.
    mean = np.maximum(scale * resolution, 1.05)
    lexical = np.where(length == 1, mean / (2 * mean - 1), np.clip(np.exp(-SHORTENING * scale**2) / 10, 1e-12, 1))
    lhs = np.r_[parent[inner], sides]
    rules = Rules(
        parent=lhs,
        left=np.r_[left[inner], sides],
        right=np.r_[right[inner], sides],
        probability=((1 - lexical) / np.bincount(lhs))[lhs],
        midpoint=np.r_[midpoint_of(modes)[inner], np.full(len(sides), 0.5)],
        concentration=np.full(len(lhs), CONCENTRATION),
    )
    if closed:
        count = top.sum()
        starts = Starts(np.zeros(count, int), left[top], right[top], np.full(count, 1 / count), _axis(p, q)[top])
    else:
        starts = Starts(np.array([0]), np.array([0]), np.array([NONE]), np.ones(1), _axis(z[:, :1], z[:, -1:]))
    names = tuple(f"{start}-{(start + size - 1) % segments + 1}" for start, size in index)
    return Grammar(names, lexical, bands_around(scale, length == 1), rules, starts, resolution=resolution)


def _axis(p: np.ndarray, q: np.ndarray) -> np.ndarray:
    return np.angle((q - p).sum(axis=0))


def with_midpoints(grammar: Grammar, count: int, rng: np.random.Generator) -> Grammar:
    """Each rule several times over, with its mode shaken so that EM can tell the copies apart (§3.5)."""
    repeats = np.where(grammar.lengthens[grammar.rules.parent], 1, count)
    origin = np.repeat(np.arange(len(repeats)), repeats)
    rules = grammar.rules.take(origin)
    shaken = midpoint_of(midpoints.sample(grammar.modes[origin], 2 * rules.concentration, None, rng))
    midpoint = np.where(repeats[origin] > 1, shaken, rules.midpoint)
    return replace(grammar, rules=rules._replace(probability=rules.probability / repeats[origin], midpoint=midpoint))


def with_copies(grammar: Grammar, count: int, rng: np.random.Generator) -> Grammar:
    """Each part several times over, so that a choice at one level can steer the next (§3.6).

    A copy's first rule leads to the same copy of its children, and its others to copies drawn at random.
    """
    repeats = np.where(grammar.lengthens, 1, count)
    origin, first = np.repeat(np.arange(len(repeats)), repeats), np.cumsum(repeats) - repeats

    def copy_of(symbol: np.ndarray, number: np.ndarray) -> np.ndarray:
        return np.where(symbol == NONE, NONE, first[symbol] + number % repeats[symbol])

    rules = with_midpoints(grammar, count * count, rng).rules
    own, alternative = np.divmod(np.concatenate([np.arange(n * n) for n in repeats[grammar.rules.parent]]), count)
    left, right = np.where(alternative == 0, own, rng.integers(count, size=(2, len(own))))
    rules = rules._replace(
        parent=copy_of(rules.parent, own),
        left=copy_of(rules.left, left),
        right=copy_of(rules.right, right),
        probability=rules.probability * repeats[rules.parent],
    )
    form, number = np.divmod(np.arange(len(grammar.starts.left) * count), count)
    starts = grammar.starts.take(form)
    starts = starts._replace(
        left=copy_of(starts.left, number), right=copy_of(starts.right, number), probability=starts.probability / count
    )
    names = [name + "'" * copy for name, copies in zip(grammar.symbols, repeats, strict=True) for copy in range(copies)]
    lexical, bands = grammar.lexical[origin], grammar.bands[origin]
    return replace(grammar, symbols=tuple(names), lexical=lexical, bands=bands, rules=rules, starts=starts)
