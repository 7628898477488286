"""The shapes of request bodies."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, WithJsonSchema

from shapegram.app.store.datasets import Kind
from shapegram.detection.keypoints.keypoint_training import KeypointOptions
from shapegram.io.source import ReadOptions
from shapegram.learning.training_options import TrainingOptions

MAX_ITEMS = 100_000
KITE: dict[str, Any] = {
    "name": "kite-1",
    "label": "kite",
    "points": [[0, 0], [3, 2], [4, 6], [0, 4]],
    "landmarks": {"tip": [4, 6]},
}

Name = Annotated[str, Field(max_length=1000)]
Pair = tuple[float, float]
File = Annotated[Any, WithJsonSchema({"type": "string", "format": "binary"})]


def _strict(*examples: Any) -> ConfigDict:
    return ConfigDict(extra="forbid", json_schema_extra={"examples": list(examples)})


class CurveEntry(BaseModel):
    """A landmark means the nearest place on the curve. `scale` is kept, and never applied."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False, json_schema_extra={"examples": [KITE]})

    points: SkipValidation[list[Pair]]
    closed: bool = True
    name: Name | None = None
    label: Name | None = None
    landmarks: dict[Name, Pair] | None = None
    scale: float | None = Field(default=None, gt=0)


# Checked one at a time, so that a bad curve can be named or skipped.
CurveList = Annotated[list[SkipValidation[CurveEntry]], Field(min_length=1)]


class InlineCurves(BaseModel):
    model_config = _strict({"curves": [KITE]})

    curves: CurveList


class NewDataset(InlineCurves):
    model_config = _strict({"name": "kites", "curves": [KITE]})

    name: Name | None = None


class DatasetReference(BaseModel):
    model_config = _strict({"dataset_id": "dataset_1f6c0a9be2d4478a35c1"})

    dataset_id: str


class TrainingSources(BaseModel):
    dataset_id: str
    background_dataset_id: str | None = Field(default=None, description="Photographs without the object.")
    name: Name | None = Field(default=None, description="By default, the dataset's.")


class TrainShapes(TrainingOptions, TrainingSources):
    """For a dataset of curves."""

    model_config = _strict({"dataset_id": "dataset_1f6c0a9be2d4478a35c1"})


class TrainKeypoints(KeypointOptions, TrainingSources):
    """For a dataset of photographs."""


class Files(ReadOptions):
    file: list[File] = Field(description="Outline files, masks, scans, photographs, or zips of them.")


class DatasetFiles(Files):
    name: Name | None = None
    kind: Kind = Field(default="curves", description="`images` keeps photographs, and `curves` traces them.")


class PhotographForm(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: File
