"""How long files take to read, and how that grows with their size.

    python -m benchmarks.reading [--megabytes 2] [--data FOLDER]

The files are generated. With a data folder, its scans are traced too.
"""

import json
from collections.abc import Callable, Sequence

import numpy as np

from benchmarks import inputs, measuring
from shapegram.geometry.curve import Curve
from shapegram.io.reading import read_curves
from shapegram.io.writing import write_curves

POINTS = 2000
GROWTH = 10
DXF_CURVES = 10_000


def outlines(count: int) -> list[Curve]:
    """On whole pixels, as tpsDig traces them, which puts the most points into a megabyte."""
    rng = np.random.default_rng(0)
    angles = np.linspace(0, 2 * np.pi, POINTS, endpoint=False)
    shapes = (
        (400 + 60 * np.cos(5 * angles + rng.uniform(0, 6))) * np.exp(1j * angles) + 500 + 500j for _ in range(count)
    )
    return [Curve(np.rint([z.real, z.imag]).T, name=f"leaf-{number}") for number, z in enumerate(shapes)]


def as_tps(curves: Sequence[Curve]) -> str:
    blocks = ("".join(f"{x:.0f} {y:.0f}\r\n" for x, y in curve.points.tolist()) for curve in curves)
    return "".join(f"LM=0\r\nOUTLINES=1\r\nPOINTS={POINTS}\r\n{block}ID={n}\r\n" for n, block in enumerate(blocks))


WRITERS: dict[str, Callable[[Sequence[Curve]], str]] = {
    "tps": as_tps,
    "csv": lambda curves: write_curves(curves, "csv"),
    "json": lambda curves: json.dumps([{"points": curve.points.tolist()} for curve in curves]),
    "svg": lambda curves: write_curves(curves, "svg"),
}


def seconds(name: str, content: bytes, expected: int) -> float:
    def read() -> None:
        assert len(read_curves([(name, content)])[0]) == expected

    return measuring.least_seconds(read, trials=2)


def main() -> None:
    parser = measuring.arguments(__doc__)
    parser.add_argument("--megabytes", type=float, default=2)
    arguments = parser.parse_args()

    print(f"| Format | {arguments.megabytes:g} MB | {GROWTH * arguments.megabytes:g} MB | Ratio |\n|---|---|---|---|")
    for format, write in WRITERS.items():
        count = max(1, round(arguments.megabytes * 1e6 / len(write(outlines(1)))))
        small, large = (
            seconds(f"a.{format}", write(outlines(size)).encode(), size) for size in (count, GROWTH * count)
        )
        print(f"| {format.upper()} | {small:.2f} s | {large:.2f} s | {large / small:.1f} |", flush=True)
    drawing = inputs.FILES["curves.dxf"](inputs.outlines(DXF_CURVES))
    print(f"\n{DXF_CURVES:,} DXF curves: {seconds('a.dxf', drawing, DXF_CURVES):.1f} s", flush=True)
    if scans := [seconds(path.name, path.read_bytes(), 1) for path in sorted(arguments.data.glob("scans/*/*.jpg"))]:
        print(f"\n{len(scans)} scans: {1000 * np.mean(scans):.0f} ms of CPU each")


if __name__ == "__main__":
    main()
