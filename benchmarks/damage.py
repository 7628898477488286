"""Name and restore outlines that have lost more and more.

    python -m benchmarks.damage swedish --shots 25

A closed outline loses a share of its area to a straight cut or to one round bite, in turn. A fragment loses that share
of its length. The convex hull is the rival restorer.
"""

from dataclasses import replace

import numpy as np
import shapely

from benchmarks.measuring import arguments, read_outlines, split
from shapegram import train
from shapegram.geometry.curve import as_pairs
from shapegram.geometry.outline import canonical

LOSSES = 0, 0.1, 0.25, 0.4
FRAGMENT_LOSSES = 0.3, 0.5


def region(points):
    return shapely.make_valid(shapely.Polygon(points), method="structure", keep_collapsed=False)


def broken(curve, loss, rng, is_bite):
    """The piece that is taken off grows, by bisection, until the loss is reached."""
    whole, size, turn = region(curve.points), np.ptp(curve.points), np.exp(2j * np.pi * rng.random())
    centre = shapely.Point(rng.choice(curve.points))
    low, high = 0, 4 * size
    for _ in range(14):
        reach = (low + high) / 2
        corners = curve.z.mean() + turn * (size * np.array([2 - 2j, 2 + 2j, 2 + 2j, 2 - 2j]) - [0, 0, reach, reach])
        left = whole.difference(centre.buffer(reach) if is_bite else shapely.Polygon(as_pairs(corners)))
        left = max(shapely.get_parts(left), key=lambda piece: piece.area, default=left)
        if left.area > (1 - loss) * whole.area:
            low, kept = reach, left
        else:
            high = reach
    return replace(curve, points=kept.exterior.segmentize(whole.length / len(curve.points)).coords[:-1])


def fragment(curve, loss, rng):
    outline = canonical(curve)
    places = rng.random() + np.linspace(0, 1 - loss, len(curve.points) // 2)
    return replace(curve, points=as_pairs(outline.original(places)), closed=False)


def row(model, wholes, curves):
    parses, results = model.parse(curves, progress=False), model.classify(curves, progress=False)
    figures = []
    for whole, curve, parse, result in zip(wholes, curves, parses, results, strict=True):
        true, left = region(whole.points), region(curve.points)
        restorations = region(parse["restored"] or curve.points), left.convex_hull
        overlaps = [true.intersection(each).area / true.union(each).area for each in restorations]
        error = abs(parse["missing"] - max(1 - left.area / true.area, 0))
        figures.append([result["label"] == whole.label, result["confidence"], parse["missing"] > 0, *overlaps, error])
    return "".join(f"{100 * figure:12.1f}" for figure in np.mean(figures, axis=0))


def main():
    parser = arguments(__doc__)
    parser.add_argument("set")
    parser.add_argument("--shots", type=int, default=25)
    parser.add_argument("--curves", type=int, default=200)
    options, rng = parser.parse_args(), np.random.default_rng(0)
    known, rest = split(read_outlines(options.data / "outlines" / f"{options.set}.jsonl.gz"), options.shots)
    model, wholes = train(known, progress=False), [rest[at] for at in rng.permutation(len(rest))[: options.curves]]
    print(f"{'':16}" + "".join(f"{name:>12}" for name in ("right", "confidence", "restored", "IoU", "hull's", "error")))
    for loss in LOSSES:
        curves = [broken(curve, loss, rng, at % 2) if loss else curve for at, curve in enumerate(wholes)]
        print(f"{f'closed, {loss:.0%}':16}{row(model, wholes, curves)}", flush=True)
    for loss in FRAGMENT_LOSSES:
        print(f"{f'fragment, {loss:.0%}':16}{row(model, wholes, [fragment(curve, loss, rng) for curve in wholes])}")


if __name__ == "__main__":
    main()
