"""Fit the weights of the outline detector's cues, and show what each cue earns.

    python -m benchmarks.cue_weights                  on generated scenes
    python -m benchmarks.cue_weights --scenes horses bottles --every 2

Every object that the detector proposes is a row, and is right if it overlaps a true one by half. The weights are a
logistic regression, scaled to the shipped ones. Average precisions are of held-out photographs.
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import GroupKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.detection import Scene, overlap
from benchmarks.measuring import arguments
from shapegram import example_curves, example_photograph, train
from shapegram.detection.options import usual_sizes
from shapegram.detection.outlines.cues import WEIGHTS, Cues
from shapegram.detection.outlines.outline_detector import PHOTO_SIDE, USUAL_ROTATION, OutlineDetector
from shapegram.detection.outlines.scene import SearchLimits
from shapegram.examples.scenes import example_scene
from shapegram.io.images import decode_photo

CANDIDATES = 8  # From each photograph.
FOLDS = 4


def generated(count):
    truths = [[{"points": leaf.points} for leaf in example_scene(seed)[1]] for seed in range(count)]
    return (
        train(example_curves(4)),
        USUAL_ROTATION,
        list(zip(map(example_photograph, range(count)), truths, strict=True)),
    )


def candidates_in(model, max_rotation, images):
    """For each photograph, the cues of each candidate and whether it is right."""
    detector = OutlineDetector(model.label_models)
    for content, objects in images:
        photo = decode_photo(content, "image", PHOTO_SIDE)
        limits = SearchLimits(usual_sizes(*photo.pixels.shape[:2]), CANDIDATES, detector.calibration.threshold)
        _, found = detector.search(photo.pixels, limits, max_rotation)
        shape = photo.height, photo.width
        yield [
            (one.cues, any(overlap(photo.to_original(one.z), truth, shape) >= 0.5 for truth in objects))
            for one in found
        ]


def fit(photographs):
    """The fitted weights, the average precision with each cue left out, and that of all cues, fitted and shipped."""
    cues = np.array([row for rows in photographs for row, _ in rows])
    right = np.array([is_right for rows in photographs for _, is_right in rows])
    groups = np.repeat(np.arange(len(photographs)), list(map(len, photographs)))
    regression = make_pipeline(StandardScaler(), LogisticRegression())

    def precision(columns):
        scores = cross_val_predict(
            regression, columns, right, groups=groups, cv=GroupKFold(FOLDS), method="decision_function"
        )
        return average_precision_score(right, scores)

    scaler, logistic = regression.fit(cues, right)
    weights = logistic.coef_[0] / scaler.scale_
    weights *= (cues @ WEIGHTS).std() / (cues @ weights).std()
    without = [precision(np.delete(cues, column, axis=1)) for column in range(len(WEIGHTS))]
    return Cues(*weights), Cues(*without), precision(cues), average_precision_score(right, cues @ WEIGHTS)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--scenes", nargs="+", default=[])
    parser.add_argument("--every", type=int, default=1, help="use every n-th image")
    options = parser.parse_args()
    scenes = [Scene(options.data, name, options.every) for name in options.scenes]
    sources = [(scene.model, scene.max_rotation, scene.images) for scene in scenes] or [generated(40)]
    weights, without, fitted, shipped = fit([rows for source in sources for rows in candidates_in(*source)])
    print(f"Average precision: {shipped:.3f} with the shipped weights, {fitted:.3f} with fitted ones")
    print(f"{'cue':12}{'shipped':>9}{'fitted':>9}{'earns':>9}")
    for name, old, new, precision in zip(Cues._fields, WEIGHTS, weights, without, strict=True):
        print(f"{name:12}{old:9.0f}{new:9.1f}{fitted - precision:9.3f}")


if __name__ == "__main__":
    main()
