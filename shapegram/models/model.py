"""What a model of either kind can do."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, Self

from shapegram.detection.detector import Detector, detect
from shapegram.detection.options import DetectOptions
from shapegram.documents import dumps, options_of
from shapegram.io.answers import Answers, Curves, Listing
from shapegram.io.inputs import as_photographs, is_one_photograph, lone_photograph
from shapegram.io.paths import PathLike, format_of, write_file
from shapegram.progress_bars import Watcher, watched
from shapegram.work import Progress, one_blas_thread, portion


class Model(ABC):
    """A trained or hand-built model, as `train` and `load` give it. It never changes, and threads may share it.

    Its methods take whatever `read` takes. `progress` is True for a bar during long work, False for none, or a
    function of the fraction done and a message, which may raise to cancel the work.

    >>> model = shapegram.train("leaves/")
    >>> model.labels
    ['linden', 'maple', 'oak', 'willow']
    """

    report: dict[str, Any]

    @property
    def labels(self) -> list[str]:
        """The labels, in the order that a detection's `class_id` counts them."""
        return [name for name in self._label_names() if name is not None]

    @abstractmethod
    def classify(self, items: Any, *, progress: Watcher = True) -> Answers:
        """Name the label of each curve or, with a keypoint model, of each photograph.

        >>> result = model.classify(shapegram.example_curves(1, seed=1))[0]
        >>> result["label"], result["confidence"] > 0.9, result["unusual"]
        ('linden', True, False)
        """

    @abstractmethod
    def parse(self, curves: Any, *, progress: Watcher = True, **options: Any) -> Answers:
        """Find each curve's tree of parts, corresponded points and landmarks. docs/parsing.md has the options.

        >>> len(model.parse("leaves/", points=20)[0]["points"])
        20
        """

    @abstractmethod
    def sample(self, count: int = 12, *, seed: int = 0, label: str | int | None = None, raw: bool = False) -> Curves:
        """Draw new shapes, of each label in turn or of one. `raw` ones are exact draws, which may cross themselves.

        >>> [curve.label for curve in model.sample(2, label="oak")]
        ['oak', 'oak']
        """

    @abstractmethod
    def typical(self) -> Curves:
        """Each label's mean shape, with its landmarks.

        >>> [curve.label for curve in model.typical()] == model.labels
        True
        """

    def detect(self, photographs: Any, *, progress: Watcher = True, **options: Any) -> Any:
        """Find the model's objects. docs/detection.md has the options.

        One photograph gives an `Answer`, and a list, a folder or a zip gives `Answers`. Arrays are in the order RGB.

        >>> sorted(found["class"] for found in model.detect("garden.jpg")["predictions"])
        ['maple', 'oak']
        """
        chosen, lone = options_of(DetectOptions, options), is_one_photograph(photographs)
        given = Listing([lone_photograph(photographs)]) if lone else as_photographs(photographs)
        results = []
        with working(progress, "Detecting") as report:
            detector, names = self._detector(chosen.method), self._label_names()
            for index, photograph in enumerate(given):
                within = portion(report, index / len(given), (index + 1) / len(given))
                results.append({"name": photograph.name, **detect(detector, names, photograph, chosen, within)})
        answers = answers_about(given, "detect", results)
        return answers[0] if lone else answers

    def save(self, path: PathLike) -> None:
        """Write the document that `load` reads and the service imports (.json), or draw the rules (.svg).

        >>> model.save("leaves.json")
        """
        is_drawing = format_of(path, ("json", "svg")) == "svg"
        write_file(path, self.drawing() if is_drawing else dumps(self.to_document()))

    @abstractmethod
    def drawing(self) -> str:
        """A shape grammar's rules, or a keypoint grammar's AND-OR graph, as SVG.

        >>> model.drawing()[:4]
        '<svg'
        """

    @abstractmethod
    def summary(self) -> dict[str, Any]:
        """What the service says of a grammar: its kind, labels, size and training history.

        >>> model.summary()["kind"]
        'shape'
        """

    @abstractmethod
    def to_document(self) -> dict[str, Any]:
        """What `save` writes, which `load` also takes as it is.

        >>> shapegram.load(model.to_document()).labels == model.labels
        True
        """

    @classmethod
    @abstractmethod
    def _from_document(cls, document: dict[str, Any]) -> Self: ...

    @abstractmethod
    def _label_names(self) -> tuple[str | None, ...]: ...

    @abstractmethod
    def _detector(self, method: str) -> Detector: ...

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {', '.join(map(repr, self.labels)) or 'one unnamed label'}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._from_document, (self.to_document(),)


@contextlib.contextmanager
def working(watcher: Watcher, title: str) -> Iterator[Progress]:
    """The threads and the progress bar of a call that computes."""
    with one_blas_thread, watched(watcher, title) as progress:
        yield progress


def answers_about(subjects: Listing[Any], verb: str, results: list[Any]) -> Answers:
    return Answers.about(subjects, verb, results)
