"""What a user may choose when training a keypoint grammar."""

from pydantic import BaseModel, ConfigDict, Field

from shapegram.keypoints.detectors import KeypointFinder
from shapegram.keypoints.document import MOST_ASPECTS


class KeypointOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    detector: KeypointFinder = Field(
        default="dense", description="Where keypoints are. `dense` takes every place with contrast, and measures best."
    )
    max_rotation: float | None = Field(
        default=None,
        ge=0,
        le=180,
        description="Degrees by which the object may be turned in the training photographs. 180 means any. "
        "By default, the photographs decide between 0 and 180.",
    )
    max_aspects: int = Field(default=6, ge=1, le=MOST_ASPECTS, description="The most looks that a label may have.")
    seed: int = Field(default=0, ge=0, description="For the choices that are made at random.")
