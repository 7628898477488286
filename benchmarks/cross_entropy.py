"""Table 3.1 of Purdy's thesis on the Romer silhouettes, beside the simpler models of §2.1 and §3.8.

    python -m benchmarks.cross_entropy [--data FOLDER]

Figures are held-out cross-entropy in nats a curve (lower is better), over four folds of the 16 polygons. Every
model is a density of the same 27 points under Kendall's measure, and none is told which point comes first.
"""

import re

import numpy as np
from scipy.special import i0e, logsumexp

from benchmarks.measuring import arguments, read_outlines
from shapegram.geometry.curve import Curve
from shapegram.models.training import train

FOLDS = 4
GRAMMARS = {
    "simple tuning": {},
    "multiple midpoints": {"midpoints": 5},
    "multi-level correlations": {"copies": 3},
    "Parzen midpoints": {"midpoint_family": "parzen"},
    "heavy tails (default)": {"midpoint_family": "student"},
    "heavy tails, three components": {"midpoint_family": "student", "components": 3},
}


def gaussian(offsets, variance):
    return -(abs(offsets) ** 2) / (2 * variance) - np.log(2 * np.pi * variance)


def independent_gaussians(known, w, smoothing):
    variance = (abs(known - known.mean(axis=0)) ** 2).mean(axis=0) / 2 + smoothing**2
    return gaussian(w[2:] - known.mean(axis=0)[2:], variance[2:]).sum()


def independent_parzen(known, w, smoothing):
    return (logsumexp(gaussian(w[2:] - known[:, 2:], smoothing**2), axis=0) - np.log(len(known))).sum()


def markov(known, w, smoothing):
    """Each side's log length ratio to the last is normal, and its turn von Mises."""
    steps, own = (np.log(np.diff(z)[..., 1:] / np.diff(z)[..., :-1]) for z in (known, w))
    variance, heading = steps.real.var(axis=0) + smoothing**2, np.exp(1j * steps.imag).mean(axis=0)
    kappa = 1 / (-2 * np.log(abs(heading)) + smoothing**2)
    lengths = -((own.real - steps.real.mean(axis=0)) ** 2) / (2 * variance) - np.log(2 * np.pi * variance) / 2
    turns = kappa * (np.cos(own.imag - np.angle(heading)) - 1) - np.log(2 * np.pi * i0e(kappa))
    return (lengths + turns - 2 * np.log(abs(np.diff(w)[1:]))).sum()


def pinned(z, order):
    """Bookstein coordinates: the points in this order, with the first two at 0 and 1."""
    z = z[..., order]
    return (z - z[..., :1]) / (z[..., 1:2] - z[..., :1])


def log_likelihood(model, known, z, order, smoothing):
    """Averaged over every start, and moved from Bookstein coordinates to Kendall's measure."""
    starts = [pinned(np.roll(z, -start), order) for start in range(len(z))]
    terms = [model(known, w, smoothing) + (len(z) - 1) * np.log((abs(w - w.mean()) ** 2).sum()) for w in starts]
    return logsumexp(terms) - np.log(len(z))


def simple_model(model, known, unknown):
    """The smoothing is chosen by leaving one training curve out. Independent points hang on a long, steady base."""
    order = np.arange(known.shape[1])
    if model is not markov:
        spans = np.log(abs(known[:, :, None] - known[:, None]) + 1e-9)
        base = np.unravel_index((spans.mean(axis=0) - 3 * spans.std(axis=0)).argmax(), spans.shape[1:])
        order = np.r_[base, np.delete(order, base)]
    w = pinned(known, order)
    smoothing = max(
        np.geomspace(0.002, 1, 20), key=lambda s: sum(model(np.delete(w, i, 0), w[i], s) for i in range(len(w)))
    )
    return [log_likelihood(model, w, z, order, smoothing) for z in unknown]


def grammar(options, known, unknown):
    """The training polygons' vertices are marked, as the simple models know their correspondence too."""
    marked = [Curve(c.points, landmarks={str(i): tuple(p) for i, p in enumerate(c.points)}) for c in known]
    common = {"sampling": "vertices", "segments": 27, "mirror": "no", "midpoint_family": "watson", "rounds": 30}
    return [found["log_likelihood"] for found in train(marked, **common | options).parse(unknown)]


def cross_entropy(curves, score):
    folds = [([c for i, c in enumerate(curves) if i % FOLDS != fold], curves[fold::FOLDS]) for fold in range(FOLDS)]
    return -np.mean([value for known, unknown in folds for value in score(known, unknown)])


def main():
    folder = arguments(__doc__).parse_args().data / "outlines"
    curves = read_outlines(folder / "romer.jsonl.gz")
    rules = re.findall(r"\[(\d+),(\d+)\] -> \[\d+,(\d+)\]", (folder / "romer-decomposition.txt").read_text())
    structures = {
        "thesis's": {"structure": "given", "decomposition": [(int(a), int(b), int(c)) for a, c, b in rules]},
        **{name: {"structure": name} for name in ("balanced", "several", "natural", "optimal")},
    }
    print(f"{'':32}" + "".join(f"{name:>10}" for name in structures))
    for name, options in GRAMMARS.items():
        row = [cross_entropy(curves, lambda *parts, o=options | own: grammar(o, *parts)) for own in structures.values()]
        print(f"{name:32}" + "".join(f"{value:10.1f}" for value in row), flush=True)
    full = {"structure": "all", "sparsity": 0.05, "rounds": 6}
    print(f"{'full grammar':32}{cross_entropy(curves, lambda *parts: grammar(full, *parts)):10.1f}")
    for model in markov, independent_gaussians, independent_parzen:
        value = cross_entropy(
            np.array([c.z for c in curves]), lambda *parts, m=model: simple_model(m, *map(np.array, parts))
        )
        print(f"{model.__name__.replace('_', ' '):32}{value:10.1f}")


if __name__ == "__main__":
    main()
