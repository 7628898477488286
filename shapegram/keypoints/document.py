"""The JSON of a keypoint grammar, with the bounds that the search relies on. Long arrays are packed."""

from typing import Annotated, Any, NotRequired

from pydantic import Field, TypeAdapter, with_config
from typing_extensions import TypedDict

from shapegram.grammar.document import STRICT
from shapegram.keypoints.detectors import KeypointFinder

MOST_LABELS = 128
MOST_ASPECTS = 12  # Of one label.

Number = Annotated[float, Field(ge=-1e9, le=1e9)]
Share = Annotated[float, Field(ge=0, le=1)]
Offset = Annotated[int, Field(ge=-32, le=32)]
Index = Annotated[int, Field(ge=0, le=64)]
Packed = dict[str, Any]


@with_config(STRICT)
class NodeDocument(TypedDict):
    place: Annotated[list[Offset], Field(min_length=2, max_length=2)]
    centre: Annotated[list[Number], Field(min_length=2, max_length=2)]
    bias: Number
    spread: Share
    visibility: Share


@with_config(STRICT)
class TripletDocument(TypedDict):
    parents: Annotated[list[Index], Field(min_length=2, max_length=2)]
    mode: Annotated[list[Number], Field(min_length=3, max_length=3)]
    concentration: Annotated[Number, Field(gt=0)]


@with_config(STRICT)
class AspectDocument(TypedDict):
    share: Share
    nodes: Annotated[list[NodeDocument], Field(min_length=3, max_length=64)]
    triplets: list[TripletDocument]
    filters: Packed
    parse_weight: Number
    word_weights: Packed
    offset: Number
    parse_alone: Annotated[list[Number], Field(min_length=2, max_length=2)]


@with_config(STRICT)
class KeypointLabelDocument(TypedDict):
    name: str | None
    max_rotation: Annotated[float, Field(ge=0, le=180)]
    history: list[Number]
    held_out: list[Number]
    accuracy: Share
    aspects: Annotated[list[AspectDocument], Field(min_length=1, max_length=MOST_ASPECTS)]


@with_config(STRICT)
class LexiconDocument(TypedDict):
    mean: Packed
    projection: Packed
    words: Packed


class KeypointDocument(TypedDict):
    detector: KeypointFinder
    lexicon: LexiconDocument
    labels: Annotated[list[KeypointLabelDocument], Field(min_length=1, max_length=MOST_LABELS)]
    report: NotRequired[dict[str, Any]]


KEYPOINT_DOCUMENT = TypeAdapter(KeypointDocument)
