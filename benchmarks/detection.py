"""Accuracy and speed of outline detection, beside OpenFDCM and OpenCV's generalised Hough.

    python -m benchmarks.detection --every 1     Shapegram alone, on every image
    pip install --target /tmp/peers --no-deps openfdcm==0.10.0
    PYTHONPATH=/tmp/peers python -m benchmarks.detection --peers

Times are medians from the JPEG's bytes to the outlines. SHAPEGRAM_THREADS sets the threads of all three.
"""

import gc
import io
import json
import time
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from sklearn.metrics import average_precision_score, roc_auc_score

from benchmarks.detection_peers import Chamfer, Hough
from benchmarks.measuring import arguments, read_outlines
from shapegram.detection.options import DetectOptions
from shapegram.detection.outlines.templates import typical_templates
from shapegram.geometry.polygons import filled
from shapegram.io.images import decode_photo, open_image
from shapegram.models.training import train
from shapegram.work import thread_count

SCENES = ("horses", "horses-in-grey", "horses-in-clutter", "bottles", "maples")
TUNING_SCENES = ("horses", "horses-in-clutter", "bottles")
NOTHING = -1e9


class Figures(NamedTuple):
    iou: float  # Of the best detection in each image that holds an object.
    auc: float  # Images with an object against images without.
    precision: float  # Average precision at an IoU of one half.
    recall: float  # This and the next are at a score of 0, which means something for Shapegram only.
    false_alarms: float
    seconds: float


class Scene:
    def __init__(self, data, name, every):
        folder = data / "scenes" / name.removesuffix("-in-grey")
        truth = json.loads((folder / "truth.json").read_text())
        self.model = train(read_outlines(folder / "train.jsonl.gz"))
        self.options = {"min_confidence": 0, **truth["options"]}
        self.max_rotation = DetectOptions(**self.options).max_rotation
        listed = sorted(truth["images"].items(), key=lambda entry: not entry[1])[::every]
        self.images = [(_read(folder / file, name.endswith("-in-grey")), objects) for file, objects in listed]

    def shapegram(self, content):
        predictions = self.model.detect(content, **self.options)["predictions"]
        return [(one["score"], np.array([complex(at["x"], at["y"]) for at in one["points"]])) for one in predictions]

    def peer(self, kind, **settings):
        find = kind([template.z for template in typical_templates(self.model.label_models)], self.max_rotation)
        find = replace(find, **settings)
        return lambda content: find(decode_photo(content, "image", 4096).pixels)

    def measure(self, find):
        find(self.images[0][0])
        gc.freeze()  # As the service does.
        overlaps, best, ranked, seconds = [], [], [], []
        for content, objects in self.images:
            started = time.perf_counter()
            found = find(content)
            seconds.append(time.perf_counter() - started)
            shape = open_image(content, "image").size[::-1]
            table = np.reshape(
                [overlap(z, one, shape) for _, z in found for one in objects], (len(found), len(objects))
            )
            best.append(found[0][0] if found else NOTHING)
            overlaps += [table[:1].max(initial=0)] if objects else []
            for (score, _), row in zip(found, table, strict=True):
                ranked.append((score, row.max(initial=0) >= 0.5))
                if ranked[-1][1]:
                    table[:, row.argmax()] = 0
        (scores, hits), counts = np.array(ranked).T, np.array([len(objects) for _, objects in self.images])
        return Figures(
            np.mean(overlaps),
            roc_auc_score(counts > 0, best),
            average_precision_score(hits, scores) * hits.sum() / counts.sum() if hits.any() else 0,
            hits[scores >= 0].sum() / counts.sum(),
            np.mean(np.array(best)[counts == 0] >= 0),
            np.median(seconds),
        )


def _read(path, grey):
    if not grey:
        return path.read_bytes()
    content = io.BytesIO()
    Image.open(path).convert("L").save(content, "JPEG", quality=92)
    return content.getvalue()


def overlap(z, truth, shape):
    """Of the outlines where the truth has one, and else of the boxes."""

    def box(left, top, right, bottom):
        return np.array([left, right, right, left]) + 1j * np.array([top, top, bottom, bottom])

    if "points" in truth:
        pair = z, np.array(truth["points"]) @ [1, 1j]
    else:
        pair = box(z.real.min(), z.imag.min(), z.real.max(), z.imag.max()), box(*truth["box"])
    ours, theirs = (filled(outline, shape) for outline in pair)
    return cv2.countNonZero(ours & theirs) / cv2.countNonZero(ours | theirs)


def tune(kind, scenes):
    """One setting at a time, for the best sum of IoU and average precision on the test images themselves."""
    settings = {}
    for name, values in kind.GRID:
        merits = {}
        for value in values:
            rows = [scene.measure(scene.peer(kind, **settings, **{name: value})) for scene in scenes]
            merits[value] = np.mean([row.iou + row.precision for row in rows])
            print(f"{kind.NAME}: {name}={value} {merits[value]:.3f} in {rows[0].seconds:.2f} s", flush=True)
        settings[name] = max(merits, key=merits.get)
    print(f"{kind.NAME}: best {settings}")


def compare(name, scene, peers):
    ours = scene.measure(scene.shapegram)
    rows = [("Shapegram", ours, f"recall {ours.recall:.0%}, false alarms {ours.false_alarms:.0%}")]
    for kind in peers:
        theirs = scene.measure(scene.peer(kind))
        rows.append((kind.NAME, theirs, f"{theirs.seconds / ours.seconds:.1f} times Shapegram's time"))
    for method, row, remark in rows:
        figures = f"IoU {row.iou:.3f}  AUC {row.auc:.3f}  AP {row.precision:.3f} {row.seconds * 1e3:5.0f} ms"
        print(f"{name:18}{method:14}{figures}  {remark}", flush=True)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--scenes", nargs="+", default=SCENES)
    parser.add_argument("--every", type=int, default=10, help="use every n-th image")
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--tune", action="store_true", help="search the peers' settings")
    options = parser.parse_args()
    cv2.setNumThreads(thread_count())
    if options.tune:
        scenes = [Scene(options.data, name, options.every) for name in TUNING_SCENES]
        for kind in Chamfer, Hough:
            tune(kind, scenes)
        return
    for name in options.scenes:
        compare(name, Scene(options.data, name, options.every), (Chamfer, Hough) if options.peers else ())


if __name__ == "__main__":
    main()
