"""Reading a model's document, of either kind."""

import codecs
from typing import Any

import orjson

from shapegram.errors import InputError
from shapegram.io.paths import PathLike, read_file
from shapegram.models.keypoint_model import KeypointModel
from shapegram.models.model import Model
from shapegram.models.shape_model import ShapeModel

VERSION = 1


def load(source: PathLike | dict[str, Any]) -> Model:
    """The model in a file that `save` or the service wrote, or in a hand-built grammar's document.

    >>> model.save("leaves.json")
    >>> shapegram.load("leaves.json")
    <ShapeModel of 'linden', 'maple', 'oak', 'willow'>
    """
    if isinstance(source, dict):
        return model_from(source)
    try:
        return model_from(orjson.loads(read_file(source).removeprefix(codecs.BOM_UTF8)))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{source} is not a saved model, since it is not JSON ({error})") from None


def model_from(document: Any) -> Model:
    if not isinstance(document, dict) or document.get("format") != "shapegram":
        raise InputError('a grammar document is a JSON object with "format": "shapegram"')
    if document.get("version") != VERSION:
        raise InputError(f"grammar.version is {document.get('version')!r:.40}, and this release reads {VERSION}")
    return (KeypointModel if document.get("kind") == "keypoint" else ShapeModel)._from_document(document)
