"""The chart kernels beside a textbook inside pass and the machine's limit, and what pruning costs.

    python -m benchmarks.chart [--data FOLDER] [--step 2]

Timings are of one core, on a closed curve of 64 points and a learned grammar of 62 binary rules. Ours include
measuring the triangles; the textbook pass is handed their table.
"""

from dataclasses import replace

import numba
import numpy as np

from benchmarks.measuring import arguments, least_seconds, read_outlines, split
from shapegram.examples.leaves import example_curves
from shapegram.geometry.outline import canonical
from shapegram.geometry.triangles import log_jacobian, shape_of
from shapegram.grammar.midpoints import log_normaliser
from shapegram.grammar.parser import Parser
from shapegram.grammar.views import best_score
from shapegram.kernels.lanes import WIDTH, load, maximum, splat, total
from shapegram.learning.initial_grammar import with_midpoints
from shapegram.models.training import train

POINTS = 64
BATCH = 25


@numba.njit
def textbook_inside(table, rules, weights, lexical):
    """table[start, length, split] is u and the log Jacobian. A rule's weights are its constant and κ/2 × its mode."""
    n = len(table)
    chart = np.full((len(lexical), n, n), -np.inf)
    chart[:, :, 1] = lexical.reshape(-1, 1)
    for length in range(2, n):
        for start in range(n):
            for split_at in range(1, length):
                u, middle = table[start, length, split_at], (start + split_at) % n
                for r in range(len(rules)):
                    x, y, z = rules[r]
                    score = weights[r, 0] + weights[r, 1] * u[0] + weights[r, 2] * u[1] + weights[r, 3] * u[2] + u[3]
                    score += chart[y, start, split_at] + chart[z, middle, length - split_at]
                    chart[x, start, length] = np.logaddexp(chart[x, start, length], score)
    return chart


def textbook(grammar, z):
    """A call that runs the textbook pass, and the log-likelihood that it finds."""
    z = (z - z.mean()) / np.linalg.norm(z - z.mean())
    start, length, at = np.ogrid[:POINTS, :POINTS, :POINTS]
    corners = np.broadcast_arrays(z[start], z[(start + at) % POINTS], z[(start + length) % POINTS])
    table = np.concatenate([shape_of(*corners), log_jacobian(*corners)[..., None]], axis=-1)
    rules, kappa = grammar.rules, grammar.rules.concentration
    constant = np.log(rules.probability) - log_normaliser(kappa, None) - kappa / 2
    inputs = table, np.array(rules[:3]).T.copy(), np.c_[constant, kappa[:, None] / 2 * grammar.modes]
    chart = textbook_inside(*inputs, np.log(grammar.lexical))
    first, half = np.ogrid[:POINTS, 1:POINTS]
    second = (first + half) % POINTS
    halves = chart[grammar.starts.left[0], first, half] + chart[grammar.starts.right[0], second, POINTS - half]
    likelihood = np.logaddexp.reduce((halves - 2 * np.log(abs(z[first] - z[second]))).ravel()) - np.log(POINTS)
    return lambda: textbook_inside(*inputs, np.log(grammar.lexical)), likelihood


@numba.njit
def stream(table, chart, repeats):
    """The six loads of a rule application with hardly any arithmetic: four from a small table, two from a chart."""
    a = b = c = splat(0)
    for _ in range(repeats):
        for at in range(0, len(chart) // 2 - 2 * WIDTH, WIDTH):
            slot = at % 1024 * 4
            a = maximum(a, load(table, slot) + load(table, slot + WIDTH))
            b = maximum(b, load(table, slot + 2 * WIDTH) + load(table, slot + 3 * WIDTH))
            c = maximum(c, load(chart, at) + load(chart, len(chart) // 2 + at + 1))
    return total(a + b + c)


def load_limit(entries):
    """Seconds for an application's loads, from a chart of this size."""
    table, chart = np.ones(4096, np.float32), np.ones(entries, np.float32)
    return least_seconds(lambda: stream(table, chart, 20), 5) / (20 * entries / 2)


def speeds():
    curves = [curve for curve in example_curves(26) if curve.label == example_curves(1)[0].label]
    grammar = train(curves[1:], midpoint_family="watson").grammar
    z, exact = canonical(curves[0]).resampled(POINTS), Parser(grammar, banded=False)
    run_textbook, likelihood = textbook(grammar, z)
    slow = least_seconds(run_textbook, trials=3)
    ours = exact.log_likelihood(z)
    print(f"{len(grammar.rules.parent)} rules. Log-likelihood: textbook {likelihood:.3f}, ours {ours:.3f}")
    print(f"{'':28}{'ms':>9}{'x textbook':>12}{'ns/application':>16}{'load limit':>12}")
    print(f"{'textbook inside':28}{slow * 1e3:9.3f}")
    parsers = {
        "banded": Parser(grammar),
        "unbanded": exact,
        "heavy tails": Parser(replace(grammar, tail=3.0)),
        "8 midpoints a rule": Parser(with_midpoints(grammar, 8, np.random.default_rng(0))),
    }
    batch = np.array([[canonical(curve).resampled(POINTS)] for curve in curves[:BATCH]])
    for name, parser in parsers.items():
        layout = parser.layout(POINTS)
        for kind, summed in ("inside", True), ("Viterbi", False):
            seconds = (
                least_seconds(lambda p=parser, s=summed: p.score_views(batch, np.zeros(1), summed=s), 1, 15) / BATCH
            )
            each, limit = 1e9 * seconds / layout.applications.sum(), 1e9 * load_limit(layout.size)
            print(f"{kind + ', ' + name:28}{seconds * 1e3:9.3f}{slow / seconds:12.0f}{each:16.3f}{limit:12.3f}")


def pruning(path, shots, step):
    known, unknown = split(read_outlines(path), shots)
    labels, unknown = train(known).label_models, unknown[::step]
    exact, names = [Parser(label.grammar, banded=False) for label in labels], [label.name for label in labels]
    changed = right_banded = right_exact = 0
    for curve in unknown:
        views, truth = labels[0].views(canonical(curve)), names.index(curve.label)
        banded = np.array([best_score(label.parser, views)[0] for label in labels])
        # The exact chart is slow, so it is asked about the true label and its three nearest rivals.
        full = banded.copy()
        for index in {truth, *np.argsort(-banded)[:4]}:
            full[index] = best_score(exact[index], views)[0]
        changed += full[truth] > banded[truth] + 1e-3
        right_banded, right_exact = right_banded + (banded.argmax() == truth), right_exact + (full.argmax() == truth)
    changed, right_banded, right_exact = 100 * np.array([changed, right_banded, right_exact]) / len(unknown)
    print(
        f"{path.name}, {len(unknown)} curves: the best parse changes for {changed:.1f}%; "
        f"grammar-only accuracy {right_banded:.1f}% banded, {right_exact:.1f}% unbanded"
    )


def main():
    parser = arguments(__doc__)
    parser.add_argument("--step", type=int, default=1, help="test every so many curves")
    options = parser.parse_args()
    speeds()
    for name, shots in [("swedish", 25), ("mpeg7", 10), ("hearts", 10)] if options.data.exists() else []:
        pruning(options.data / "outlines" / f"{name}.jsonl.gz", shots, options.step)


if __name__ == "__main__":
    main()
