"""Running the detector's kernels once, so that no request waits for the compiler."""

import numpy as np

from shapegram.detection.outlines.clutter import clutter
from shapegram.detection.outlines.outline_detector import detector_of
from shapegram.detection.outlines.scene import SearchLimits
from shapegram.detection.outlines.snapping import snap
from shapegram.models.shape_model import ShapeModel


def warm_up(model: ShapeModel) -> None:
    """With any model of closed curves."""
    pyramid, objects = detector_of(model).search(clutter(0)[:96, :96], SearchLimits((80, 80), 1, np.inf), 0)
    for found in objects:
        snap(pyramid, found.template, found.z)
