import numpy as np
import pytest

from shapegram.classification.augmentation import as_pixels, as_polygon
from shapegram.classification.curve_features import learn_codebook, ring_of
from shapegram.geometry.outline import canonical, mirrored
from tests.library.classification.shapes import curves_of

OUTLINES = [canonical(curve) for curve in curves_of({"left": 2, "star": 1}, 0)]


def test_the_second_row_of_measures_is_that_of_the_mirror_image():
    codebook, ring = learn_codebook(OUTLINES), ring_of(OUTLINES[0].z, True)
    measures = codebook.measure(ring)
    assert codebook.measure(mirrored(ring, True))[::-1] == pytest.approx(measures, abs=5e-3)
    assert abs(measures[0] - measures[1]).max() > 0.1


@pytest.mark.parametrize("digitise", [as_pixels, as_polygon])
def test_a_coarse_copy_keeps_the_shape_and_its_direction(digitise):
    copy, given = ring_of(digitise(OUTLINES[0], np.random.default_rng(0)), True), ring_of(OUTLINES[0].z, True)
    assert max(abs(np.vdot(np.roll(copy, shift), given)) for shift in range(len(copy))) / len(copy) > 0.995
