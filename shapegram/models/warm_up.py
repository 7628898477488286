"""Running every kernel once, so that no request waits for the compiler."""

import numpy as np

from shapegram.detection.exact import exact_detector as exact
from shapegram.detection.keypoints import keypoint_detector as keypoints
from shapegram.detection.outlines import old_warm as detection
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.learning.training_options import TrainingOptions
from shapegram.models.parsing import ParseOptions, parse
from shapegram.models.samples import draw_samples
from shapegram.models.training import train


def warm_up() -> None:
    circle = np.exp(2j * np.pi * np.arange(12) / 12)
    curves = [Curve(as_pairs(circle + circle.real * stretch), label=str(stretch > 1)) for stretch in (0, 0.5, 2, 3)]
    model = train(curves, TrainingOptions(rounds=1))
    parse(model, curves[:1], ParseOptions(sampling="optimal"))
    draw_samples(model, 1)
    detection.warm_up(model)
    exact.warm_up()
    keypoints.warm_up()
