"""Slow, plain twins of the chart kernels. They share no code with the product."""

import cmath
import math
from collections import defaultdict

import numpy as np
from scipy.integrate import quad

from shapegram.grammar.rules import Grammar, Rules, Starts


def random_grammar(rng, *, closed, symbols=3, rules=5, tail=None):
    """Tiny, ambiguous and recursive, with shared symbols."""
    parent, left, right = rng.integers(symbols, size=(3, rules))
    parent[:symbols] = np.arange(symbols)
    probability, lexical = rng.uniform(0.2, 1, rules), rng.uniform(0.5, 2, symbols)
    totals = lexical + np.bincount(parent, probability)
    midpoint = 0.5 + 0.3 * (rng.normal(size=rules) + 1j * rng.normal(size=rules))
    first, second = rng.integers(symbols, size=(2, 2))
    return Grammar(
        symbols=tuple(f"X{i}" for i in range(symbols)),
        lexical=lexical / totals,
        bands=np.tile([0.0, 1.0], (symbols, 1)),
        rules=Rules(parent, left, right, probability / totals[parent], midpoint, rng.uniform(1, 12, rules)),
        starts=Starts(np.zeros(2, int), first, second if closed else np.full(2, -1), np.array([0.3, 0.7]), np.zeros(2)),
        tail=tail,
    )


def random_points(rng, count):
    z = rng.normal(size=count) + 1j * rng.normal(size=count)
    return (z - z.mean()) / np.linalg.norm(z - z.mean())


def procrustes_squared(triangle, other):
    a, b = (np.array(t) - np.mean(t) for t in (triangle, other))
    return 1 - abs(np.vdot(a, b)) ** 2 / (np.vdot(a, a).real * np.vdot(b, b).real)


def on_sphere(p, q, r):
    w = (2 * q - p - r) / (r - p) / math.sqrt(3)
    polar, around = 2 * math.atan(abs(w)), cmath.phase(w)
    return np.array([math.sin(polar) * math.cos(around), math.sin(polar) * math.sin(around), math.cos(polar)])


def midpoint_density(grammar, rule):
    """The density of q in the plane, normalised by quadrature, with the Jacobian by finite differences."""
    kappa, tail, mode = grammar.rules.concentration[rule], grammar.tail, (0, grammar.rules.midpoint[rule], 1)

    def height(squared):
        return math.exp(-kappa * squared) if tail is None else (1 + kappa * squared / tail) ** -tail

    area = quad(lambda angle: height(math.sin(angle / 2) ** 2) * 2 * math.pi * math.sin(angle), 0, math.pi)[0]

    def density(p, q, r):
        dx, dy = ((on_sphere(p, q + h, r) - on_sphere(p, q - h, r)) / 2e-6 for h in (1e-6, 1e-6j))
        return height(procrustes_squared((p, q, r), mode)) / area * np.linalg.norm(np.cross(dx, dy))

    return density


def all_parses(grammar, z, allowed=lambda start, middle, end: True):
    """Every parse of unit-size points, as (probability, start rule, [(symbol, rule, start, middle, end), ...])."""
    n, closed = len(z), grammar.starts.right[0] >= 0
    densities = [midpoint_density(grammar, rule) for rule in range(len(grammar.rules.parent))]
    known = {}

    def trees(symbol, i, k):
        if (symbol, i, k) in known:
            return known[symbol, i, k]
        found = [(grammar.lexical[symbol], [(symbol, -1, i, -1, k)])] if k == i + 1 else []
        for rule in np.flatnonzero(grammar.rules.parent == symbol):
            for j in (j for j in range(i + 1, k) if allowed(i, j, k)):
                weight = grammar.rules.probability[rule] * densities[rule](z[i % n], z[j % n], z[k % n])
                for a, left in trees(grammar.rules.left[rule], i, j):
                    for b, right in trees(grammar.rules.right[rule], j, k):
                        found.append((weight * a * b, [(symbol, rule, i, j, k), *left, *right]))
        known[symbol, i, k] = found
        return found

    parses = []
    for start, (_, first, second, prior, _) in enumerate(zip(*grammar.starts, strict=True)):
        if not closed:
            parses += [(prior * p / abs(z[0] - z[-1]) ** 2, start, nodes) for p, nodes in trees(first, 0, n - 1)]
            continue
        for i, j in [(a, b) for a in range(n) for b in range(a + 1, a + n) if allowed(a, b, a + n)]:
            weight = prior / n / abs(z[i] - z[j % n]) ** 2
            halves = ((a * b, x + y) for a, x in trees(first, i, j) for b, y in trees(second, j, i + n))
            parses += [(weight * p, start, nodes) for p, nodes in halves]
    return parses


def expected_counts(grammar, z, parses):
    """Rule counts with their weighted triangle sums, lexical counts, start counts, and each span's posterior."""
    n, total = len(z), sum(p for p, _, _ in parses)
    starts, applied = np.zeros(len(grammar.starts.left)), defaultdict(float)
    for p, start, nodes in parses:
        starts[start] += p / total
        for node in nodes:
            applied[node] += p / total
    rules, lexical, spans = np.zeros((len(grammar.rules.parent), 5)), np.zeros(len(grammar.symbols)), defaultdict(float)
    for (symbol, rule, i, j, k), share in applied.items():
        spans[symbol, k - i, i % n] += share
        if rule < 0:
            lexical[symbol] += share
            continue
        triangle = z[i % n], z[j % n], z[k % n]
        squared = procrustes_squared(triangle, (0, grammar.rules.midpoint[rule], 1))
        weight = 1 / (1 + grammar.rules.concentration[rule] * squared / grammar.tail) if grammar.tail else 1
        rules[rule] += share * np.r_[1, weight, weight * on_sphere(*triangle)]
    return rules, lexical, starts, spans


def sparse_family(n, k, closed):
    """Theorem 6.4.1's decompositions (start, middle, end), from its index sets. Closed starts are below n."""
    family, points, level = set(), list(range(n)), 0
    while True:
        marks = [*points, *(n + p for p in points), 2 * n] if closed else [*points, n]
        for a in range(len(points)):
            for c in range(a + (2 if level == 0 else k // 2 + 1), min(a + min(k, len(points)) + 1, len(marks))):
                whole_curve = closed and c - a == len(points)
                if not whole_curve or len(points) <= k:
                    family |= {(marks[a], marks[b], marks[c]) for b in range(a + 1, c)}
        if len(points) <= k:
            return family
        points, level = points[::2], level + 1
