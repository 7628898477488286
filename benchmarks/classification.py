"""Accuracy, calibration and speed of classification, beside Fourier + SVM and OpenCV's shape contexts.

    python -m benchmarks.classification                 the first fold of each set, on at most 200 test curves
    python -m benchmarks.classification --full          every fold and curve
    pip install --target /tmp/peers --no-deps opencv-contrib-python-headless
    PYTHONPATH=/tmp/peers python -m benchmarks.classification --sets swedish-3 --shape-contexts 60

A fold trains on a run of consecutive curves of each label, and tests on the rest. Times are CPU time a curve.
"""

import time
from collections import defaultdict
from dataclasses import replace

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import measuring
from benchmarks.classification_peers import fourier_svm, shape_contexts
from shapegram.classification.augmentation import traced
from shapegram.classification.votes import Vote
from shapegram.geometry.curve import as_pairs
from shapegram.kernels.rings import resample
from shapegram.models.training import train
from shapegram.models.warm_up import warm_up

QUICK_CURVES = 200
# The file, the training curves of each label, and the folds.
SETS = {
    "swedish": ("swedish", 25, 3),
    "swedish-3": ("swedish", 3, 3),
    "mpeg7": ("mpeg7", 10, 2),
    "hearts": ("hearts", 10, 3),
    "olives": ("olives", 15, 2),
}


def split(curves, shots, fold):
    known, test = measuring.split(curves, shots, fold)
    return known, [test[index] for index in np.random.default_rng(0).permutation(len(test))]


def timed(function, curves):
    start = time.process_time()
    return function(curves), 1000 * (time.process_time() - start) / len(curves)


def hits(named, curves):
    return np.array([name == curve.label for name, curve in zip(named, curves, strict=True)])


def namer(model):
    return lambda curves: [result["label"] for result in model.classify(curves)]


def features_alone(model):
    weights = Vote(features=model.classifier.weights.features, grammars=0)
    return replace(model, classifier=replace(model.classifier, weights=weights, coordinates=None, size=None))


def compare(name, curves, options):
    _, shots, folds = SETS[name]
    runs, answers = defaultdict(list), []
    for fold in range(folds if options.full else 1):
        known, test = split(curves, shots, fold)
        test = test if options.full else test[:QUICK_CURVES]
        model, training = timed(train, known)
        methods = {
            "Shapegram": (namer(model), training, test),
            "its features alone": (namer(features_alone(model)), np.nan, test),
            "its grammars alone": (namer(replace(model, classifier=None)), np.nan, test),
            "Fourier + SVM": (*timed(fourier_svm, known), test),
        }
        if options.shape_contexts and not fold:
            few = test[: options.shape_contexts]
            methods["shape contexts"] = (*timed(shape_contexts, known), few)
            methods["Shapegram, same curves"] = (namer(model), training, few)
        for method, (name_them, fitting, asked) in methods.items():
            named, spent = timed(name_them, asked)
            runs[method].append((hits(named, asked), fitting, spent))
        answers += model.classify(test)
    print(f"\n{name:26}{'curves':>7}{'right %':>9}{'train ms':>10}{'classify ms':>13}{'× ours':>9}")
    ours = np.mean([spent for *_, spent in runs["Shapegram"]])
    for method, run in runs.items():
        right, (fitting, spent) = np.concatenate([r[0] for r in run]), np.mean([r[1:] for r in run], axis=0)
        print(f"  {method:24}{len(right):7}{100 * right.mean():9.1f}{fitting:10.1f}{spent:13.2f}{spent / ours:9.2f}")
    right, confidence = np.concatenate([r[0] for r in runs["Shapegram"]]), [a["confidence"] for a in answers]
    auc = np.nan if right.all() else roc_auc_score(right, confidence)
    print(f"  mean confidence {100 * np.mean(confidence):.1f}%, AUC of confidence for right against wrong {auc:.3f}")


def digitisers(known, test):
    """Train on curves as they are, and test on them as other people would have given them."""
    rng = np.random.default_rng(0)
    changes = {
        "as given": lambda z: z,
        "moved": lambda z: np.roll(z[::-1], rng.integers(len(z))) * complex(*rng.normal(size=2)) + 300 - 90j,
        "mirrored": np.conj,
        "100 points": lambda z: resample(z, 100, True),
        "40 points": lambda z: resample(z, 40, True),
        "traced at 200 px": lambda z: traced(z, 200, True),
        "traced at 80 px": lambda z: traced(z, 80, True),
    }
    ours, peer = namer(train(known)), fourier_svm(known)
    given = ours(test)
    print(f"\n{'swedish, test curves':26}{'right %':>9}{'same answer %':>15}{'Fourier + SVM':>15}")
    for name, change in changes.items():
        changed = [replace(curve, points=as_pairs(change(curve.z))) for curve in test]
        named = ours(changed)
        shares = hits(named, test).mean(), np.equal(named, given).mean(), hits(peer(changed), test).mean()
        print("  {:24}{:9.1f}{:15.1f}{:15.1f}".format(name, *100 * np.array(shares)))


def novelty(known, test, rounds):
    """Leave every fifth label out of training, and see whether its curves are flagged."""
    labels, new, answers = sorted({curve.label for curve in known}), [], []
    for first in range(rounds):
        unseen = labels[first::5]
        answers += train([curve for curve in known if curve.label not in unseen]).classify(test)
        new += [curve.label in unseen for curve in test]
    flagged, new = np.array([answer["unusual"] for answer in answers]), np.array(new)
    auc = roc_auc_score(~new, [answer["typicality"] for answer in answers])
    print(f"\nswedish, labels left out: {flagged[new].mean():.0%} of their curves are unusual, ", end="")
    print(f"and {flagged[~new].mean():.0%} of the others; AUC of typicality {auc:.3f}")


def main():
    parser = measuring.arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--full", action="store_true")
    parser.add_argument("--shape-contexts", type=int, default=0, metavar="CURVES", help="test curves for this peer")
    options = parser.parse_args()
    threadpool_limits(1)
    cv2.setNumThreads(1)
    warm_up()
    for name in options.sets:
        curves = measuring.read_outlines(options.data / "outlines" / f"{SETS[name][0]}.jsonl.gz")
        compare(name, curves, options)
        if name == "swedish":
            known, test = split(curves, SETS[name][1], 0)
            test = test if options.full else test[:QUICK_CURVES]
            digitisers(known, test)
            novelty(known, test, 5 if options.full else 1)


if __name__ == "__main__":
    main()
