"""Running the detector's kernels once, so that no request waits for the compiler."""

import numpy as np

from shapegram.detection.clutter import clutter
from shapegram.detection.detector import detector_of
from shapegram.detection.scene import SearchLimits
from shapegram.detection.snapping import snap
from shapegram.model import ShapeModel


def warm_up(model: ShapeModel) -> None:
    """With any model of closed curves."""
    pyramid, objects = detector_of(model).search(clutter(0)[:96, :96], SearchLimits((80, 80), 1, np.inf), 0)
    for found in objects:
        snap(pyramid, found.template, found.z)
