"""Searched grammars against the default: on n-armed shapes, on the hand-built hand, and on public outlines.

    python -m benchmarks.structure [--only arms hand romer horses]

Cross-entropies are in nats a curve, on curves that training did not see, at 64 even points. Lower is better.
"""

import time

import numpy as np

from benchmarks.arms import armed, arms_of, necklace, seen_and_unseen
from benchmarks.measuring import arguments, read_outlines
from shapegram.examples.hand_built import hand
from shapegram.examples.leaves import example_curves
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.grammar.derivations import derive
from shapegram.models.shape_model import model_of
from shapegram.models.training import train


def cross_entropy(model, curves, **options):
    return -np.mean([one["log_likelihood"] for one in model.parse(curves, resolution=64, **options)])


def compare(name, training, unseen, structures=("balanced", "search"), **options):
    models = {}
    for structure in structures:
        began = time.perf_counter()
        model = models[structure] = train(training, structure=structure, **options)
        print(
            f"{name:15} {structure:9} {model.grammar.rule_count:3} rules  {time.perf_counter() - began:5.1f} s  "
            f"cross-entropy {cross_entropy(model, unseen, **options):7.1f}",
            flush=True,
        )
    return models


def arms(data):
    for count in 8, 9, 10:
        rng = np.random.default_rng(count)
        seen, unseen = seen_and_unseen(count, rng)
        models = compare(f"{count} arms", [armed(a, rng) for a in seen], [armed(a, rng) for a in unseen[:20]])
        drawn = [a for a in map(arms_of, models["search"].sample(100)) if len(a) == count]
        new = {*map(necklace, drawn)} & {*unseen}
        print(f"  of 100 samples, {len(drawn)} have {count} clear arms, in {len(new)} combinations that it never saw")


def hands(data):
    rng, truth = np.random.default_rng(0), model_of(hand())
    curves = [Curve(as_pairs(derive(truth.grammar, rng)[0])) for _ in range(130)]
    for sampling in "even", "vertices":
        models = compare(f"hand, {sampling}", curves[:30], curves[30:], sampling=sampling)
        shared = [part["uses"] for part in models["search"].report["structure"][0]["shared_parts"]]
        print(f"  the true grammar has {truth.grammar.rule_count} rules and cross-entropy", end=" ")
        print(f"{cross_entropy(truth, curves[30:], sampling=sampling):.1f}; uses of the shared parts found: {shared}")


def romer(data):
    curves = read_outlines(data / "outlines/romer.jsonl.gz")
    compare("Romer", curves[::2], curves[1::2], ("balanced", "natural", "optimal", "search"))


def horses(data):
    curves = read_outlines(data / "scenes/horses/train.jsonl.gz")
    compare("horses", curves[:50], curves[50:], ("balanced", "natural", "optimal", "search"))
    began = time.perf_counter()
    (report,) = train(curves, structure="search").report["structure"]
    print(f"  a search on all {len(curves)} took {time.perf_counter() - began:.1f} s; finished: {report['finished']}")


if __name__ == "__main__":
    parts = {"arms": arms, "hand": hands, "romer": romer, "horses": horses}
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    given = parser.parse_args()
    train(example_curves(2))  # Compiles the kernels.
    for part in given.only:
        parts[part](given.data)
