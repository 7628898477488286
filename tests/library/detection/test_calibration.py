import dataclasses

import numpy as np
import pytest

from shapegram.detection.calibration import GREATEST_DISCOUNT
from shapegram.errors import InputError
from shapegram.io.images import ImageFile
from shapegram.models.loading import load
from shapegram.models.training import with_backgrounds
from shapegram.work import silent
from tests.library.detection.pictures import KEY, drawing, encoded, found_in, key_model


def threshold_of(model):
    return model._detector("default").calibration.threshold


def backgrounds(pictures):
    return [ImageFile(f"{index}.jpg", None, encoded(picture)) for index, picture in enumerate(pictures)]


def test_backgrounds_with_look_alikes_lower_their_confidence_and_keep_the_object():
    toothless = np.delete(KEY, [4, 5, 6])
    toothless = np.insert(toothless, 4, toothless[3] + 0.14j)
    pictures = [drawing([toothless * size + 80 + 60j], (160, 120)) for size in range(90, 114, 2)]
    model = load(with_backgrounds(key_model(), backgrounds(pictures), silent).to_document())
    look_alike = drawing([toothless * 101 + 78 + 63j], (160, 120))
    before, after = (found_in(look_alike, one, min_confidence=0)[0]["confidence"] for one in (key_model(), model))
    assert after < 0.5 < before
    assert len(found_in(drawing([KEY * 101 + 78 + 63j], (160, 120)), model)) == 1


def test_bare_backgrounds_lower_the_threshold_only_so_far():
    model = with_backgrounds(key_model(), backgrounds([drawing([], (48, 48))] * 40), silent)
    assert threshold_of(model) == pytest.approx(threshold_of(key_model()) - GREATEST_DISCOUNT)


def test_a_damaged_calibration_is_refused_by_name():
    with pytest.raises(InputError, match=r"grammar\.detection\.threshold"):
        threshold_of(dataclasses.replace(key_model(), detection={"version": 1, "threshold": "high", "backgrounds": 3}))
