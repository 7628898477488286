"""How well and how fast the shape space separates labels, beside ktch's Fourier and fdasrsf's elastic analysis.

    python -m benchmarks.studies --sets molars hearts
    python -m benchmarks.studies --peers ktch fdasrsf     with those installed; the second takes minutes
    python -m benchmarks.studies --scale 10000            the time and memory of a whole study of generated leaves

Each outline is turned and started at random. Separation is the percent right of a linear discriminant on 20 components,
leaving one out. Times are CPU time a curve.
"""

import resource
import time
from dataclasses import replace

import joblib
import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import LeaveOneOut, cross_val_score
from threadpoolctl import threadpool_limits

import shapegram
from benchmarks import measuring
from shapegram.documents import dumps
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import canonical
from shapegram.studies.whole_study import StudyOptions, study_of

COMPONENTS = 20
SETS = "molars", "otoliths", "hearts", "grains", "arrowheads"


def ours(outlines):
    return shapegram.ShapeSpace(COMPONENTS).fit_transform(outlines)


def ktch(outlines):
    from ktch.harmonic import EllipticFourierAnalysis

    return PCA(COMPONENTS).fit_transform(EllipticFourierAnalysis(n_harmonics=20).fit_transform(outlines))


def fdasrsf(outlines):
    from fdasrsf.curve_stats import fdacurve

    rings = np.stack([np.vstack([points, points[:1]]).T for points in outlines], axis=2)
    elastic = fdacurve(rings, mode="C", N=100)
    with joblib.parallel_config("sequential"):  # The clock does not count other processes.
        elastic.karcher_mean()
    return PCA(COMPONENTS).fit_transform(elastic.v.reshape(-1, len(outlines)).T)


def scattered(curve, rng):
    """All run the same way round, which the peers need."""
    z = np.roll(canonical(curve).resampled(200), rng.integers(200))
    return as_pairs(z * np.exp(2j * np.pi * rng.random()))


def compare(curves, methods, name):
    rng, labels = np.random.default_rng(0), [curve.label for curve in curves]
    outlines = [scattered(curve, rng) for curve in curves]
    for method in methods:
        start = time.process_time()
        scores = method(outlines)
        each = (time.process_time() - start) / len(curves)
        right = cross_val_score(LinearDiscriminantAnalysis(), scores, labels, cv=LeaveOneOut()).mean()
        print(f"{name:12}{len(curves):5} {method.__name__:8}{right:7.1%}{1000 * each:9.2f} ms", flush=True)


def at_scale(count):
    curves = [replace(leaf, landmarks={}) for leaf in shapegram.example_curves(count // 4)]
    start = time.process_time()
    written = dumps(study_of(curves, StudyOptions(terms=["size", "label"], clusters=True)))
    seconds, peak = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(curves):,} specimens: {seconds:.0f} s, {peak:.0f} MB at most, {len(written) / 1e6:.0f} MB of JSON")


def main():
    parser = measuring.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--peers", nargs="+", default=[], choices=["ktch", "fdasrsf"])
    parser.add_argument("--most", type=int, help="a random choice of this many curves of each set")
    parser.add_argument("--scale", type=int, help="the number of specimens")
    given = parser.parse_args()
    ours(shapegram.example_curves(2))  # Loads the kernels.
    if given.scale:
        return at_scale(given.scale)
    methods = [ours, *(peer for peer in (ktch, fdasrsf) if peer.__name__ in given.peers)]
    with threadpool_limits(1):
        for name in given.sets:
            curves = measuring.read_outlines(given.data / "outlines" / f"{name}.jsonl.gz")
            chosen = np.sort(np.random.default_rng(0).permutation(len(curves))[: given.most])
            compare([curves[index] for index in chosen], methods, name)
    return None


if __name__ == "__main__":
    main()
