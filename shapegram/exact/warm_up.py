"""Compiling the kernels of plane parsing."""

import numpy as np

from shapegram.exact.bernoulli import STEP, segment_sums
from shapegram.exact.filtration import lightest_derivation
from shapegram.exact.parts import Part, Split
from shapegram.exact.plane import coarsened_grids, plane_levels


def warm_up() -> None:
    parts = [Part("side"), Part("corner", np.inf, [Split(0, 0, 0.0, 0.5 + 0.5j, 100.0)]), Part("S", sides=(1, 0))]
    grids = coarsened_grids(segment_sums(np.ones((1, 4 * STEP, 4 * STEP))))
    lightest_derivation(plane_levels(grids, parts, abs))
