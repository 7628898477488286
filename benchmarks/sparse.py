"""Parsing over sparse families: how time and memory grow, what is lost against exact CKY, and the speed-up.

python -m benchmarks.sparse
"""

import tracemalloc
from functools import partial

import numpy as np

from benchmarks.measuring import least_seconds
from shapegram.examples.leaves import example_curves
from shapegram.geometry.outline import canonical
from shapegram.grammar.parser import Parser
from shapegram.grammar.strings import SequenceRequest, parse_sequence
from shapegram.models.training import train

SIZES = 1_000, 10_000, 100_000
FLEXIBILITIES = 4, 8, 16, 32, 64
COMPARED = 2_000


def levels(count, flexibility):
    """A noisy signal that rests on three levels, and a grammar that pays for each change of level."""
    rng, names = np.random.default_rng(0), "abc"
    truth = np.repeat(rng.integers(3, size=count), rng.integers(20, 200, count))[:count]
    tokens = [names[i] for i in np.where(rng.random(count) < 0.2, rng.integers(3, size=count), truth)]
    rules = [{"lhs": x.upper(), "token": t, "cost": 0.14 if t == x else 2.7} for x in names for t in names]
    rules += [{"lhs": x, "rhs": [x, x], "cost": 0} for x in "ABC"]
    rules += [{"lhs": "S", "rhs": [x, y], "cost": 5} for x in "SABC" for y in "SABC"]
    return SequenceRequest(tokens=tokens, rules=rules, flexibility=flexibility)


def peak_megabytes(work):
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def growth(name, make):
    for count in SIZES:
        work = make(count)
        seconds, megabytes = least_seconds(work, trials=2), peak_megabytes(work)
        each = f"{seconds / count * 1e6:.2f} µs and {megabytes / count * 1e3:.2f} kB a point"
        print(f"{name}, {count:>7,} points: {seconds * 1e3:8.1f} ms, {megabytes:6.1f} MB; {each}")


def loss(name, cost_with):
    exact, slow = cost_with(None), least_seconds(lambda: cost_with(None), trials=1)
    print(f"{name}, {COMPARED:,} points, exact CKY: cost {exact:.1f} in {slow:.2f} s")
    for k in FLEXIBILITIES:
        lost, seconds = cost_with(k) - exact, least_seconds(lambda k=k: cost_with(k), trials=3)
        print(f"  k = {k:2}: {lost:7.1f} more ({100 * lost / abs(exact):.2f}%), {slow / seconds:5.0f}x as fast")


def main():
    curves = example_curves(9)[:9]
    grammar, outline = train(curves[1:]).grammar, canonical(curves[0])
    growth("string", lambda count: partial(parse_sequence, levels(count, 8)))
    growth("curve", lambda count: partial(Parser(grammar).best, outline.resampled(count)))
    requests = {k: levels(COMPARED, k) for k in (None, *FLEXIBILITIES)}
    loss("string", lambda k: parse_sequence(requests[k])["cost"])
    z = outline.resampled(COMPARED)
    loss("curve", lambda k: -Parser(grammar, flexibility=k or COMPARED).best(z)[0])


if __name__ == "__main__":
    main()
