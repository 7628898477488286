"""Probabilistic shape grammars: learn from a few outlines, then classify, parse, sample and detect.

>>> import shapegram
>>> model = shapegram.train(shapegram.example_curves(4))
>>> model.classify(shapegram.example_curves(1, seed=1))[0]["label"]
'linden'
"""

import importlib
from typing import TYPE_CHECKING

# Each name is imported on first use, since numba, OpenCV and scikit-learn together take seconds.
_HOMES = {
    "client.remote": ("Client", "RemoteDataset", "RemoteModel"),
    "errors": (
        "AssumptionWarning",
        "FileError",
        "InputError",
        "LimitError",
        "ServiceError",
        "ServiceUnavailableError",
        "ShapegramError",
        "SkippedWarning",
    ),
    "estimators": ("ShapeClassifier", "ShapeSpace"),
    "examples.leaves": ("example_curves",),
    "examples.scenes": ("example_photograph",),
    "geometry.curve": ("Curve",),
    "io.answers": ("Answer", "Answers", "Curves"),
    "io.inputs": ("read",),
    "io.study_files": ("Study",),
    "models.analysing": ("analyse",),
    "models.keypoint_model": ("KeypointModel",),
    "models.loading": ("load",),
    "models.model": ("Model",),
    "models.shape_model": ("ShapeModel",),
    "models.training": ("train",),
    "retrieval.shape_index": ("ShapeIndex",),
}

if TYPE_CHECKING:
    from shapegram.client.remote import Client as Client
    from shapegram.client.remote import RemoteDataset as RemoteDataset
    from shapegram.client.remote import RemoteModel as RemoteModel
    from shapegram.errors import AssumptionWarning as AssumptionWarning
    from shapegram.errors import FileError as FileError
    from shapegram.errors import InputError as InputError
    from shapegram.errors import LimitError as LimitError
    from shapegram.errors import ServiceError as ServiceError
    from shapegram.errors import ServiceUnavailableError as ServiceUnavailableError
    from shapegram.errors import ShapegramError as ShapegramError
    from shapegram.errors import SkippedWarning as SkippedWarning
    from shapegram.estimators import ShapeClassifier as ShapeClassifier
    from shapegram.estimators import ShapeSpace as ShapeSpace
    from shapegram.examples.leaves import example_curves as example_curves
    from shapegram.examples.scenes import example_photograph as example_photograph
    from shapegram.geometry.curve import Curve as Curve
    from shapegram.io.answers import Answer as Answer
    from shapegram.io.answers import Answers as Answers
    from shapegram.io.answers import Curves as Curves
    from shapegram.io.inputs import read as read
    from shapegram.io.study_files import Study as Study
    from shapegram.models.analysing import analyse as analyse
    from shapegram.models.keypoint_model import KeypointModel as KeypointModel
    from shapegram.models.loading import load as load
    from shapegram.models.model import Model as Model
    from shapegram.models.shape_model import ShapeModel as ShapeModel
    from shapegram.models.training import train as train
    from shapegram.retrieval.shape_index import ShapeIndex as ShapeIndex
else:
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"shapegram.{home}"), name)
        raise AttributeError(f"module 'shapegram' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
