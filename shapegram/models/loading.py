"""Reading a stored or uploaded model of either kind."""

from typing import Any

from shapegram.detection.keypoints.keypoint_grammar import KeypointModel
from shapegram.errors import InputError
from shapegram.models.shape_model import ShapeModel

VERSION = 1


def load_model(document: Any) -> ShapeModel | KeypointModel:
    if not isinstance(document, dict) or document.get("format") != "shapegram":
        raise InputError('a grammar document is a JSON object with "format": "shapegram"')
    if document.get("version") != VERSION:
        raise InputError(f"grammar.version is {document.get('version')!r:.40}, and this release reads {VERSION}")
    if document.get("kind") == "keypoint":
        return KeypointModel.from_document(document)
    return ShapeModel.from_document(document)
