"""Running every kernel once, so that no request waits for the compiler."""

import numpy as np

from shapegram.curves.curve import Curve, as_pairs
from shapegram.detection import warm_up as detection
from shapegram.exact import warm_up as exact
from shapegram.inference.parsing import ParseOptions, parse
from shapegram.inference.samples import draw_samples
from shapegram.keypoints import warm_up as keypoints
from shapegram.learning.options import TrainingOptions
from shapegram.learning.training import train


def warm_up() -> None:
    circle = np.exp(2j * np.pi * np.arange(12) / 12)
    curves = [Curve(as_pairs(circle + circle.real * stretch), label=str(stretch > 1)) for stretch in (0, 0.5, 2, 3)]
    model = train(curves, TrainingOptions(rounds=1))
    parse(model, curves[:1], ParseOptions(sampling="optimal"))
    draw_samples(model, 1)
    detection.warm_up(model)
    exact.warm_up()
    keypoints.warm_up()
