"""From a raw score to log-odds: by how much it beats what the same grammar scores where its object is absent."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from shapegram.detection.outlines.outline_detector import USUAL_ROTATION, detector_of
from shapegram.detection.outlines.proposals import ANGLE_STEP
from shapegram.documents import STRICT, validated
from shapegram.io.images import decode_photo
from shapegram.models.shape_model import ShapeModel
from shapegram.work import Progress, parallel_map, silent

if TYPE_CHECKING:
    from shapegram.io.images import ImageFile

PHOTO_SIDE = 800
MAX_BACKGROUNDS = 200
FALSE_ALARMS = 0.04  # The share of empty photographs in which something should reach a confidence of one half.
MARGIN = 4.3  # How far that score lies above the best scores in random clutter.
CLUTTER_WORTH = 25  # In background photographs.
GREATEST_DISCOUNT = 3.0  # Bare backgrounds say nothing of look-alikes, so they can lower the threshold only so far.


@with_config(STRICT)
class Calibration(TypedDict):
    version: Literal[1]
    threshold: Annotated[float, Field(ge=-1e3, le=1e3)]
    backgrounds: int


_CALIBRATION = TypeAdapter(Calibration)


def threshold_of(model: ShapeModel, max_rotation: float = USUAL_ROTATION) -> float:
    """The raw score at which an object is as likely as not. A search of more angles has more chances to err."""
    more_angles = math.log((ANGLE_STEP + 2 * max_rotation) / (ANGLE_STEP + 2 * USUAL_ROTATION))
    if model.detection:
        usual = validated(_CALIBRATION, model.detection, "grammar.detection")["threshold"]
    else:
        usual = detector_of(model).chance_score + MARGIN
    return usual + 0.5 * more_angles


def calibrate(model: ShapeModel, backgrounds: Sequence["ImageFile"], progress: Progress = silent) -> ShapeModel:
    """The model with its threshold set on photographs that do not hold the object."""
    detector, prior = detector_of(model), detector_of(model).chance_score + MARGIN
    chosen = backgrounds[:: math.ceil(len(backgrounds) / MAX_BACKGROUNDS) or 1]

    def best_score(index: int) -> list[float]:
        progress(index / len(chosen), "Scoring the background photographs")
        return detector.best_scores(decode_photo(chosen[index].content, chosen[index].name, PHOTO_SIDE).pixels, 1)

    scores = [score for best in parallel_map(best_score, range(len(chosen))) for score in best]
    # Weibull's rule puts the quantile where a new photograph exceeds it with just that chance.
    seen = np.quantile(scores or [prior], 1 - FALSE_ALARMS, method="weibull")
    # A few backgrounds can show that the threshold is too low, but only many that it is too high.
    threshold = max(seen, np.average([prior, seen], weights=[CLUTTER_WORTH, len(scores)]), prior - GREATEST_DISCOUNT)
    return replace(model, detection=dict(Calibration(version=1, threshold=float(threshold), backgrounds=len(chosen))))
