"""What a caller may ask of a detection."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator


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
