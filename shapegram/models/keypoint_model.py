"""A model that was learned from photographs."""

from dataclasses import dataclass
from typing import Any, NoReturn, Self

from shapegram.detection.detector import Detector
from shapegram.detection.keypoints.keypoint_detector import KeypointDetector
from shapegram.detection.keypoints.keypoint_grammar import KeypointGrammar
from shapegram.drawing.aspects import aspect_graph
from shapegram.errors import InputError
from shapegram.io.answers import Answers
from shapegram.io.inputs import as_photographs
from shapegram.models.model import Model, answers_about, working
from shapegram.progress_bars import Watcher
from shapegram.work import reporting_map


@dataclass(frozen=True, eq=False, repr=False)
class KeypointModel(Model):
    """A `Model` that classifies and detects in photographs. It has no outlines to parse or sample.

    >>> emblems = shapegram.train("emblems/", kind="images", backgrounds="empty/")
    >>> emblems.classify("emblems/1.png")[0]["label"]
    'emblems'
    """

    grammar: KeypointGrammar

    def __post_init__(self) -> None:
        vars(self)["report"] = self.grammar.report

    def classify(self, items: Any, *, progress: Watcher = True) -> Answers:
        photographs = as_photographs(items)
        with working(progress, "Classifying") as report:
            results = reporting_map(KeypointDetector(self.grammar).classify, photographs, report, "photographs")
        return answers_about(photographs, "classify", results)

    def parse(self, *_: Any, **__: Any) -> NoReturn:
        raise no_outlines("parse curves")

    def sample(self, *_: Any, **__: Any) -> NoReturn:
        raise no_outlines("draw samples")

    def typical(self) -> NoReturn:
        raise no_outlines("give a typical shape")

    def drawing(self) -> str:
        return aspect_graph(self.grammar)

    def summary(self) -> dict[str, Any]:
        return self.grammar.summary()

    def to_document(self) -> dict[str, Any]:
        return self.grammar.to_document()

    @classmethod
    def _from_document(cls, document: dict[str, Any]) -> Self:
        return cls(KeypointGrammar.from_document(document))

    def _label_names(self) -> tuple[str | None, ...]:
        return tuple(label.name for label in self.grammar.labels)

    def _detector(self, method: str) -> Detector:
        if method == "exact":
            raise no_outlines("use method=exact")
        return KeypointDetector(self.grammar)

    def _repr_svg_(self) -> str:
        return self.drawing()


def no_outlines(doing: str) -> InputError:
    return InputError(
        f"a keypoint grammar has no outlines, so it cannot {doing}; "
        "it classifies and detects in photographs, and a grammar trained on curves does the rest"
    )
