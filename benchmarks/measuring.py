"""What the benchmarks share: public outlines, their splits, and a clock."""

import argparse
import gzip
import json
import time
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path

from shapegram.geometry.curve import Curve


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of public data")
    return parser


def read_outlines(path: Path) -> list[Curve]:
    """A gzipped file with one curve a line, in the API's JSON."""
    with gzip.open(path) as lines:
        return [
            Curve(c["points"], c.get("closed", True), c.get("name"), c.get("label")) for c in map(json.loads, lines)
        ]


def split(curves: Sequence[Curve], shots: int, fold: int = 0) -> tuple[list[Curve], list[Curve]]:
    """The fold-th run of `shots` curves of each label, and the rest."""
    seen: Counter[str | None] = Counter()
    parts: tuple[list[Curve], list[Curve]] = [], []
    for curve in curves:
        parts[seen[curve.label] // shots != fold].append(curve)
        seen[curve.label] += 1
    return parts


def least_seconds(work: Callable[[], object], calls: int = 1, trials: int = 5) -> float:
    """This thread's processor time for one call, in the best of several trials, after one call to warm up."""
    work()
    times = []
    for _ in range(trials):
        began = time.thread_time()
        for _ in range(calls):
            work()
        times.append((time.thread_time() - began) / calls)
    return min(times)
