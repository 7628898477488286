"""Filtration parsing against exhaustive search, and the exact method on photographs.

    python -m benchmarks.filtration [--grids 32 64] [--photographs 20]

The first table parses square pictures with one template. Exhaustive search is the thesis's Algorithm 1 as a plain numba
loop, timed on a smaller table and scaled up unless --whole is given. "One level" is the product's own
vector kernel with no coarse grids. Times are of one core.
"""

import json
import time

import numba
import numpy as np

from benchmarks.measuring import arguments, read_outlines
from shapegram.detection.detector import detect
from shapegram.detection.exact.bernoulli import canny_edges, pixel_costs, segment_sums
from shapegram.detection.exact.exact_detector import warm_up
from shapegram.detection.exact.filtration import lightest_derivation
from shapegram.detection.exact.grid_grammar import grid_grammars
from shapegram.detection.exact.plane_parsing import coarsened_grids
from shapegram.detection.exact.scene_parser import PoseRange, SceneParser
from shapegram.detection.options import DetectOptions
from shapegram.examples.leaves import example_curves
from shapegram.examples.scenes import example_scene
from shapegram.geometry.curve import Curve
from shapegram.geometry.polygons import filled
from shapegram.io.images import decode_photo
from shapegram.models.training import train

SEGMENTS = 22


@numba.njit
def every_midpoint(left, right, z, midpoint, concentration, cost, best):
    """`right` is transposed, so that both tables are read along their rows."""
    norm = 1 + abs(midpoint) ** 2 + abs(1 - midpoint) ** 2
    for p in range(len(z)):
        for r in range(len(z)):
            centre = z[p] + midpoint * (z[r] - z[p])
            weight = 1 / (norm * (norm * abs(z[r] - z[p]) ** 2 / (3 * concentration) + 1 / 6))
            least = best[p, r] - cost
            for q in range(len(z)):
                e = z[q] - centre
                least = min(least, left[p, q] + right[r, q] + weight * (e.real * e.real + e.imag * e.imag))
            best[p, r] = least + cost


def exhaustive(segments, parts, pose_cost):
    side = len(segments)
    z = (np.arange(side) + 1j * np.arange(side)[:, None]).ravel()
    costs = []
    for part in parts[:-1]:
        costs.append(segments.reshape(len(z), len(z)) + np.float32(part.line_cost))
        for left, right, cost, midpoint, concentration in part.splits:
            every_midpoint(costs[left], costs[right].T.copy(), z, midpoint, concentration, cost, costs[-1])
    there, back = parts[-1].sides
    return (pose_cost(z - z[:, None]) + costs[there] + costs[back].T).min()


def timed(work, *inputs, **options):
    began = time.process_time()
    return work(*inputs, **options), time.process_time() - began


def seconds_per_application():
    z, table = np.arange(512) + 0j, np.random.default_rng(0).random((512, 512), np.float32)
    return min(timed(every_midpoint, table, table, z, 0.5j, 1.0, 0.0, table.copy())[1] for _ in range(4)) / 512**3


def pruning(name, pixels, model, grid, whole):
    (template,) = grid_grammars(model.label_models[0].grammar, SEGMENTS)
    parser = SceneParser([template], PoseRange(grid / 5, grid, np.radians(15)))
    segments = segment_sums(pixel_costs(canny_edges(pixels, grid)))
    levels = parser.levels(coarsened_grids(segments), template)
    found, seconds = timed(lightest_derivation, levels, 0)
    rough, rough_seconds = timed(lightest_derivation, levels, 0, admissible=False)
    plain = seconds_per_application() * grid**6 * sum(len(part.splits) for part in template.parts)
    if whole and grid <= 32:
        optimum, plain = timed(exhaustive, segments, template.parts, lambda steps: parser.poses.cost(template, steps))
        assert abs(min(optimum, 0) - found.cost) < 1e-2, (optimum, found.cost)
    one_level = f"{timed(lightest_derivation, levels[-1:], 0)[1]:5.2f} s" if grid <= 32 else "      -"
    pruned = 1 - sum(found.examined[len(levels) - 1 :]) / (levels[-1].size * levels[-1].groups)
    print(
        f"{name:7} {grid}×{grid}  filtration {seconds:5.2f} s, {pruned:6.2%} pruned | exhaustive {plain:6.1f} s, "
        f"{plain / seconds:4.0f}x | one level {one_level} | inadmissible {rough_seconds:5.2f} s, "
        f"{rough.cost - found.cost:.1f} nats worse",
        flush=True,
    )


def overlap(prediction, truth, shape):
    found = filled(np.array([complex(point["x"], point["y"]) for point in prediction["points"]]), shape)
    wanted = filled(Curve(truth["points"]).z, shape)
    return (found & wanted).sum() / (found | wanted).sum()


def accuracy(folder, model, count):
    truth = json.loads((folder / "truth.json").read_text())["images"]
    options = DetectOptions(method="exact", min_confidence=0, max_detections=1)
    overlaps, sure, times = [], {True: [], False: []}, []
    for present in True, False:
        for name in [name for name in truth if bool(truth[name]) == present][-count:]:
            answer, seconds = timed(detect, model, (folder / name).read_bytes(), name, options)
            found, shape = answer["predictions"], (answer["image"]["height"], answer["image"]["width"])
            sure[present].append(bool(found) and found[0]["confidence"] >= 0.5)
            times.append(seconds)
            if present:
                overlaps.append(overlap(found[0], truth[name][0], shape) if found else 0)
    print(
        f"{count} horses: outline IoU {np.mean(overlaps):.2f}, {sum(sure[True])} at a confidence of 0.5; "
        f"{sum(sure[False])} false alarms in {count} backgrounds; median {np.median(times):.1f} s"
    )


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--grids", type=int, nargs="*", default=[32, 64])
    parser.add_argument("--whole", action="store_true", help="run exhaustive search in full, and check the optimum")
    parser.add_argument("--photographs", type=int, default=0, help="also detect in this many horses and backgrounds")
    given = parser.parse_args()
    warm_up()
    folder = given.data / "scenes/horses"
    horse = train(read_outlines(folder / "train.jsonl.gz"))
    maple = train([curve for curve in example_curves() if curve.label == "maple"])
    photo = decode_photo((folder / "003.jpg").read_bytes(), "horse", 640).pixels
    square = np.pad(photo, [(0, max(photo.shape) - side) for side in photo.shape[:2]] + [(0, 0)], "symmetric")
    for grid in given.grids:
        pruning("leaves", np.asarray(example_scene(0)[0])[:, -480:], maple, grid, given.whole)
        pruning("horse", square, horse, grid, given.whole)
    if given.photographs:
        accuracy(folder, horse, given.photographs)
