"""Running every kernel once, so that no later call waits for the compiler."""

import numpy as np

from shapegram.detection.exact import exact_detector
from shapegram.detection.keypoints import keypoint_detector
from shapegram.detection.outlines import outline_detector
from shapegram.geometry.curve import Curve
from shapegram.models.shape_model import ShapeModel
from shapegram.models.training import train


def warm_up() -> None:
    starry = np.exp(2j * np.pi * np.arange(12) / 12) * np.tile([1, 2, 1], 4)
    curves = [Curve(starry + starry.real * stretch, label=str(stretch > 1)) for stretch in (0, 0.5, 2, 3)]
    model = train(curves, rounds=1, progress=False)
    assert isinstance(model, ShapeModel)
    model.parse(curves[:1], sampling="optimal", progress=False)
    model.sample(1)
    model.parse(Curve(curves[0].points[:8], closed=False), progress=False)
    outline_detector.warm_up(model.label_models)
    exact_detector.warm_up()
    keypoint_detector.warm_up()
