"""The shapes of request bodies."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, WithJsonSchema

from shapegram.app.store.items import Kind
from shapegram.detection.keypoints.keypoint_training import KeypointOptions
from shapegram.geometry.curve import Axes
from shapegram.io.source import ReadOptions
from shapegram.learning.training_options import TrainingOptions

MAX_CONDITIONS = 100
KITE: dict[str, Any] = {
    "name": "kite-1",
    "label": "kite",
    "points": [[0, 0], [3, 2], [4, 6], [0, 4]],
    "landmarks": {"tip": [4, 6]},
}

Name = Annotated[str, Field(max_length=1000)]
Pair = Annotated[list[float], Field(min_length=2, max_length=2)]
WHERE = (
    "Conditions on `label`, `group`, `name`, `id` or keys of `data`, which must all hold. Each is a value, a list of "
    'values, null for no value, `{"min": …, "max": …}` or `{"not": …}`.'
)
Where = Annotated[dict[str, Any] | None, Field(description=WHERE, max_length=MAX_CONDITIONS)]
File = Annotated[Any, WithJsonSchema({"type": "string", "format": "binary"})]


def _strict(*examples: Any) -> ConfigDict:
    return ConfigDict(extra="forbid", json_schema_extra={"examples": list(examples)})


class CurveFields(BaseModel):
    """A landmark means the nearest place on the curve. `scale` is kept, and never applied. Other keys go to `data`."""

    model_config = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    id: Name | None = Field(default=None, description="Given by the service, and never changed.")
    name: Name | None = None
    label: Name | None = None
    group: Name | None = Field(default=None, description="What cross-validation must keep together.")
    closed: bool = True
    landmarks: dict[Name, Pair] | None = None
    scale: float | None = Field(default=None, gt=0)
    axes: Axes | None = None
    picture: str | None = Field(default=None, description="The name of the picture that it was traced from.")
    data: dict[Name, Any] | None = Field(default=None, description="Any other columns, as numbers or text.")


class CurveEntry(CurveFields):
    model_config = ConfigDict(json_schema_extra={"examples": [KITE]})

    points: SkipValidation[list[Pair]]


class CurveChange(CurveFields):
    """Only the fields given change, and null clears one. `data` is merged, key by key."""

    model_config = ConfigDict(json_schema_extra={"examples": [{"label": "elm", "data": {"site": "north"}}]})

    points: SkipValidation[list[Pair] | None] = None


class NewName(BaseModel):
    model_config = _strict({"name": "autumn"})

    name: Name | None


class ExportedFields(BaseModel):
    """What the service adds to a grammar's document, and takes from one."""

    name: Name | None = None
    trained_on: dict[str, Any] | None = None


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
    where: Where = None


class TrainingSources(BaseModel):
    dataset_id: str
    where: Where = None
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
