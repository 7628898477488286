"""What a caller may ask of a detection, and the sizes that are then searched."""

import math
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from shapegram.detection.photo import Photo
from shapegram.errors import LimitError

LEAST_SHARE = 0.2  # By default an object's longer side is at least this share of the root of the image's area…
LEAST_PIXELS = 24  # …and this many pixels, unless the image is too small for that.
OVERHANG = 1.1
FINEST = 20  # No search goes below the root of the image's area over this, which bounds its time and memory.


class DetectOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    min_confidence: float = Field(
        default=0.5, ge=0, le=1, description="Leave out what is less sure. 0 gives the best candidates, however poor."
    )
    max_detections: int = Field(default=20, ge=1, le=100, description="The most objects to return.")
    min_size: float | None = Field(
        default=None,
        gt=0,
        description="The least length of the longer side of an object's box, in pixels. "
        "By default, a fifth of the square root of the image's area; the search can go down to a twentieth.",
    )
    max_size: float | None = Field(
        default=None, gt=0, description="The greatest length of that side, in pixels. By default, whatever fits."
    )
    max_rotation: float = Field(
        default=15, ge=0, le=180, description="Degrees from the way up that the training examples had. 180 means any."
    )
    method: Literal["default", "exact"] = Field(
        default="default", description="`exact` is the thesis's plane parsing on a small grid, and runs as a job."
    )
    grid: int = Field(default=32, ge=8, le=64, description="For `method=exact`: the points along the grid's side.")
    admissible: bool = Field(
        default=True, description="For `method=exact`: false prunes harder, and may miss the best parse."
    )

    @model_validator(mode="after")
    def _sizes_in_order(self) -> Self:
        if self.min_size and self.max_size and self.min_size > self.max_size:
            raise ValueError(f"min_size ({self.min_size:g}) must not exceed max_size ({self.max_size:g})")
        return self


def usual_sizes(rows: float, columns: float) -> tuple[float, float]:
    """The least and the greatest longer side of the objects that are sought by default."""
    longest = max(rows, columns)
    return max(LEAST_SHARE * math.sqrt(rows * columns), min(LEAST_PIXELS, longest / 2)), OVERHANG * longest


def sizes_sought(photo: Photo, options: DetectOptions) -> tuple[float, float]:
    """The least and the greatest longer side of an object's box, in the original's pixels."""
    least, greatest = usual_sizes(photo.height, photo.width)
    finest = math.ceil(math.sqrt(photo.width * photo.height) / FINEST)
    if options.max_size and options.max_size < finest:
        raise LimitError(
            f"max_size is {options.max_size:g}, and the limit in an image of {photo.width}×{photo.height} is "
            f"{finest} pixels; to find smaller objects, cut the image into tiles"
        )
    greatest = min(greatest, options.max_size or math.inf)
    return max(options.min_size or min(least, greatest / 2), finest), greatest
