"""Compiling the kernels of plane parsing."""

import numpy as np

from vision.exact.bernoulli import STEP, segment_sums
from vision.exact.filtration import lightest_derivation
from vision.exact.parts import Part, Split
from vision.exact.plane import coarsened_grids, plane_levels


def warm_up() -> None:
    parts = [Part("side"), Part("corner", np.inf, [Split(0, 0, 0.0, 0.5 + 0.5j, 100.0)]), Part("S", sides=(1, 0))]
    grids = coarsened_grids(segment_sums(np.ones((1, 4 * STEP, 4 * STEP))))
    lightest_derivation(plane_levels(grids, parts, abs))
