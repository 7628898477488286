"""The answers that the library and the service give, in the shape of their JSON."""

from typing import NotRequired

from typing_extensions import TypedDict

Point = list[float]


class Tree(TypedDict):
    """A part that runs forward from point `start` to point `end`, and wraps on a closed curve."""

    symbol: str
    start: int
    end: int
    children: list["Tree"]


class SpecimenFields(TypedDict, total=False):
    """What a specimen came with. `given_label` is its own label, and a result's `label` is the grammar's."""

    id: str | None
    given_label: str | None
    group: str | None
    scale: float | None
    axes: str | None
    data: dict[str, str | float]


class Classification(SpecimenFields):
    name: str | None
    label: str | None
    confidence: float
    probabilities: dict[str, float]
    typicality: float
    unusual: bool
    mirrored: bool
    missing: NotRequired[float]  # From a shape grammar.


class Neighbour(TypedDict):
    """`direct_distance` is between the two shapes alone. `distance` is less where other specimens link them."""

    id: str | None
    name: str | None
    label: str | None
    distance: float
    direct_distance: float


class Neighbourhood(SpecimenFields):
    name: str | None
    neighbours: list[Neighbour]


class PartScore(TypedDict):
    """A stretch of a curve. `typicality` is the share of the label's curves on which it fits at least as badly."""

    symbol: str
    start: int
    end: int
    typicality: float
    protrudes: bool
    # Of one that protrudes. Measures are in real units if the curve has a scale.
    name: NotRequired[str]
    kind: NotRequired[str]
    area: NotRequired[float]
    length: NotRequired[float]
    width: NotRequired[float]
    estimated: NotRequired[bool]  # Whether any of it was lost, and is measured as restored.


class Stretch(TypedDict):
    start: int
    end: int


class Estimated(TypedDict):
    """What lies on a lost stretch: indices into a parse's `points`, and names of its `landmarks`."""

    points: list[int]
    landmarks: list[str]


class Parse(SpecimenFields):
    name: str | None
    label: str | None
    log_likelihood: float
    mirrored: bool
    correspondence: str | None  # The labels whose `points` and `landmarks` mean the same as these.
    tree: Tree
    points: list[Point]
    landmarks: dict[str, Point]
    parts: list[PartScore]
    counts: dict[str, int]  # Of each kind of part.
    missing: float
    restored: list[Point] | None
    uncertainty: list[float] | None  # For each point of `restored`.
    damage: list[Stretch]
    estimated: Estimated


class Place(TypedDict):
    x: float
    y: float


# "class" is a keyword, so this one key needs the functional form.
Classed = TypedDict("Classed", {"class": str})


class Prediction(Classed):
    """An object in a photograph. `x` and `y` are the centre of its box."""

    x: float
    y: float
    width: float
    height: float
    class_id: int
    confidence: float
    score: float
    # From a shape grammar. The tree's indices are into `points`.
    points: NotRequired[list[Place]]
    tree: NotRequired[Tree]
    landmarks: NotRequired[dict[str, Point]]
    mirrored: NotRequired[bool]
    # From a keypoint grammar. A triplet is three indices into `keypoints`.
    keypoints: NotRequired[list[Place]]
    triplets: NotRequired[list[list[int]]]
    aspect: NotRequired[int]


class ImageSize(TypedDict):
    width: int
    height: int


class Detections(TypedDict):
    image: ImageSize
    time: float
    predictions: list[Prediction]
