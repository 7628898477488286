"""Keypoint grammars on Caltech-101, beside a bag of SIFT words with an SVM on the same split.

    python -m benchmarks.keypoints [--cases faces rooster] [--size 250] [--no-peer] [--data FOLDER]

The data's `photos/` has a folder for each class, and `background/`. Alternate files train and test. Pictures are grey,
with a longer side of 320, and backgrounds are cut to the class's proportions, which would otherwise give them away.
Accuracy is at equal error. `--cases all` takes about a quarter of an hour.
"""

import io
import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps
from sklearn.cluster import MiniBatchKMeans
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks import measuring
from shapegram import train
from shapegram.detection.keypoints.keypoint_detector import warm_up
from shapegram.detection.keypoints.salient_points import KeypointFinder
from shapegram.detection.keypoints.weighing import equal_error_accuracy
from shapegram.io.images import ImageFile

SIDE = 320
WORDS = 300
THREE = ("faces", "motorbikes", "airplanes")
SMALL = ("rooster", "starfish", "chair")
SPARSE: tuple[KeypointFinder, ...] = ("sift", "kadir-brady")


class Case(NamedTuple):
    folders: tuple[str, ...]
    turn_tests: bool = False
    turn_training: bool = False
    backgrounds: bool = True
    detector: KeypointFinder = "dense"
    labelled: bool = False


CASES = {
    **{name: Case((name,)) for name in (*THREE, *SMALL)},
    "hybrid": Case(THREE),
    "turned": Case(("faces",), turn_tests=True),
    "trained-turned": Case(("faces",), turn_tests=True, turn_training=True),
    **{f"{name}-alone": Case((name,), backgrounds=False) for name in ("faces", "airplanes", "rooster")},
    **{f"{name}-{kind}": Case((name,), detector=kind) for name in SMALL for kind in SPARSE},
    "labelled": Case(SMALL, labelled=True),
}


class Split(NamedTuple):
    training: list[ImageFile]
    backgrounds: list[ImageFile]
    tests: list[list[ImageFile]]  # One list for each folder, and then the backgrounds.
    boxes: dict[str, np.ndarray]


def split(data: Path, case: Case, size: int) -> Split:
    rng = np.random.default_rng(0)
    paths = {name: sorted((data / "photos" / name).glob("*.jpg")) for name in (*case.folders, "background")}
    training = [path for name in case.folders for path in paths[name][::2][: size // len(case.folders)]]
    frames = [Image.open(path).size for path in training]
    listings = (data / "photos" / name / "boxes.json" for name in case.folders)
    drawn = {
        file.parent / name: box
        for file in listings
        if file.exists()
        for name, box in json.loads(file.read_text()).items()
    }
    boxes = {}

    def prepared(path: Path, turned: bool) -> ImageFile:
        image = Image.open(path).convert("L")
        if path.parent.name == "background":
            image = ImageOps.fit(image, frames[rng.integers(len(frames))])
        scale = SIDE / max(image.size) * (rng.uniform(0.6, 1.5) if turned else 1)
        image = image.resize((round(image.width * scale), round(image.height * scale)))
        if turned:
            image = image.rotate(rng.uniform(0, 360), Image.Resampling.BICUBIC, expand=True, fillcolor=128)
        elif path in drawn:
            boxes[str(path)] = np.multiply(drawn[path], scale).reshape(2, 2)
        image.save(buffer := io.BytesIO(), "JPEG", quality=92)
        return ImageFile(str(path), path.parent.name if case.labelled else None, buffer.getvalue())

    return Split(
        [prepared(path, case.turn_training) for path in training],
        [prepared(path, case.turn_training) for path in paths["background"][::2][:size] if case.backgrounds],
        [[prepared(path, case.turn_tests) for path in each[1::2][:size]] for each in paths.values()],
        boxes,
    )


def judged(score: Callable[[ImageFile], float], data: Split, started: float) -> str:
    trained = time.process_time()
    *present, absent = (np.array([score(file) for file in files]) for files in data.tests)
    each = (time.process_time() - trained) / sum(map(len, data.tests))
    accuracy = np.mean([equal_error_accuracy(scores, absent) for scores in present])
    return (
        f"accuracy {accuracy:.1%}, found {(np.concatenate(present) > 0).mean():.0%}, "
        f"false alarms {(absent > 0).mean():.0%}, training {trained - started:.0f} s, {1000 * each:.0f} ms an image"
    )


def grammar(case: Case, data: Split) -> str:
    started = time.process_time()
    model = train(data.training, backgrounds=data.backgrounds, detector=case.detector)
    if case.labelled:
        tests = [file for files in data.tests[:-1] for file in files]
        answers = zip(model.classify(tests), tests, strict=True)
        return f"labels right {np.mean([answer['label'] == file.label for answer, file in answers]):.1%}"
    options = {"min_confidence": 0} | ({"max_rotation": 180} if case.turn_tests else {})
    inside: list[bool] = []
    chosen = {name: np.zeros(len(model.grammar.aspects), int) for name in (*case.folders, "background")}

    def score(file: ImageFile) -> float:
        for best in model.detect(file.content, **options)["predictions"][:1]:
            chosen[Path(file.name).parent.name][best["aspect"]] += 1
            if file.name in data.boxes:
                points = np.array([[point["x"], point["y"]] for point in best["keypoints"]])
                inside.extend(((points >= data.boxes[file.name][0]) & (points <= data.boxes[file.name][1])).all(axis=1))
            return best["score"]
        return -np.inf

    line = judged(score, data, started)
    on_object = f", keypoints on the object {np.mean(inside):.1%}" if inside else ""
    turned = ", learned at any angle" * bool(model.grammar.labels[0].max_rotation)
    return f"{line}{on_object}{turned}, by aspect {[chosen[name].tolist() for name in case.folders]}"


def bag_of_words(data: Split) -> str:
    """OpenCV's SIFT, k-means words, and an RBF SVM on the square roots of their frequencies."""
    started = time.process_time()
    sift = cv2.SIFT.create()

    def describe(file: ImageFile) -> np.ndarray:
        _, found = sift.detectAndCompute(np.array(Image.open(io.BytesIO(file.content))), None)
        found = found if found is not None and len(found) else np.ones((1, 128), np.float32)
        return np.sqrt(found / found.sum(axis=1, keepdims=True).clip(1))

    described = [describe(file) for file in data.training + data.backgrounds]
    words = MiniBatchKMeans(WORDS, random_state=0).fit(np.concatenate(described))

    def histogram(descriptors: np.ndarray) -> np.ndarray:
        return np.sqrt(np.bincount(words.predict(descriptors), minlength=WORDS) / len(descriptors))

    present = np.arange(len(described)) < len(data.training)
    svm = SVC(C=10, class_weight="balanced").fit([histogram(each) for each in described], present)
    return judged(lambda file: svm.decision_function([histogram(describe(file))])[0], data, started)


def main() -> None:
    parser = measuring.arguments(__doc__)
    parser.add_argument("--cases", nargs="+", choices=["all", *CASES], default=["faces", "rooster"])
    parser.add_argument("--size", type=int, default=250, help="the most photographs of each kind")
    parser.add_argument("--no-peer", action="store_true")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    threadpool_limits(1)
    warm_up()
    for name in CASES if "all" in arguments.cases else arguments.cases:
        case = CASES[name]
        data = split(arguments.data, case, arguments.size)
        print(f"{name} ({len(data.training)} photographs)\n  grammar:      {grammar(case, data)}", flush=True)
        if not arguments.no_peer and case.backgrounds and case.detector == "dense" and not case.labelled:
            print(f"  bag of words: {bag_of_words(data)}", flush=True)


if __name__ == "__main__":
    main()
