"""Learning a keypoint grammar from photographs, one label at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import orjson

from shapegram.errors import InputError, LimitError
from shapegram.formats.reading import ImageFile
from shapegram.keypoints.background import Background, decoy, sample_descriptors
from shapegram.keypoints.document import MOST_LABELS
from shapegram.keypoints.features import read_grey
from shapegram.keypoints.label_training import GreyPhoto, LabelData, grey_photos, learn_label
from shapegram.keypoints.model import KeypointLabel, KeypointModel
from shapegram.keypoints.options import KeypointOptions
from shapegram.keypoints.words import Lexicon
from shapegram.work import Checkpoint, Progress, parallel_map, portion, silent

FEWEST_PHOTOS = 6
# Beyond these, more photographs cost time and change little, so a random sample is taken.
MOST_PHOTOS = 300
MOST_BACKGROUNDS = 240
MOST_RIVALS = 240
FEWEST_BACKGROUNDS = 40
DECOYS = 120


def train_keypoints(
    images: Sequence[ImageFile],
    backgrounds: Sequence[ImageFile],
    options: KeypointOptions,
    progress: Progress = silent,
    checkpoint: Checkpoint | None = None,
) -> KeypointModel:
    """Each of `images` holds its label's object somewhere, and `backgrounds`, which may be empty, hold none."""
    rng = np.random.default_rng(options.seed)
    groups = _group_by_label(images)

    def read(files: Sequence[ImageFile], fraction: float) -> list[GreyPhoto]:
        def grey(file: ImageFile) -> np.ndarray:
            progress(fraction, "Reading the photographs")
            return read_grey(file.content, file.name)[0]

        return grey_photos(parallel_map(grey, files), options.detector, lambda: progress(fraction, "Finding keypoints"))

    files = {name: _sampled(group, MOST_PHOTOS, rng) for name, group in groups.items()}
    # A few photographs of each label, which serve as the others' negatives and as the stuff of the lexicon.
    each = max(MOST_RIVALS // max(len(files), 2), FEWEST_PHOTOS // 2)
    samples = {name: read(group[:each], 0) for name, group in files.items()}
    sampled = [picture for pictures in samples.values() for picture in pictures]
    if not sampled:
        raise InputError("the photographs are all featureless; train on photographs that show the object")
    negatives = read(_sampled(backgrounds, MOST_BACKGROUNDS, rng), 0.04)
    real = len(negatives)
    if real < FEWEST_BACKGROUNDS:
        decoys = [decoy([picture.grey for picture in sampled], rng) for _ in range(DECOYS)]
        negatives += grey_photos(decoys, options.detector, lambda: progress(0.08, "Making backgrounds"))
    if len(negatives) < FEWEST_BACKGROUNDS:
        raise InputError("the photographs have too little detail to learn from; give larger or sharper ones")
    background = Background.fit(sample_descriptors([picture.lattices for picture in negatives], rng))
    lexicon = Lexicon.fit(
        sample_descriptors([picture.lattices for picture in sampled + negatives], rng), background, rng
    )

    saved = checkpoint.load() if checkpoint else None
    labels = [KeypointLabel.from_document(label, "checkpoint") for label in orjson.loads(saved or b"[]")]
    for index, name in list(enumerate(files))[len(labels) :]:
        start, end = (0.1 + 0.9 * done / len(files) for done in (index, index + 1))
        pictures = samples[name] + read(files[name][each:], start)
        _check_enough(name, len(pictures))
        rivals = [picture for other in samples if other != name for picture in samples[other]]
        data = LabelData(name, pictures, negatives, real < FEWEST_BACKGROUNDS, rivals, background, lexicon, options)
        labels.append(learn_label(data, portion(progress, start, end)))
        if checkpoint:
            checkpoint.save(orjson.dumps([label.to_document() for label in labels]))
    return KeypointModel(tuple(labels), lexicon, options.detector, _report(labels, groups, real))


def _group_by_label(images: Sequence[ImageFile]) -> dict[str | None, list[ImageFile]]:
    """Copies count once, since a photograph that is left out must not be vouched for by its twin."""
    groups: dict[str | None, dict[bytes, ImageFile]] = {}
    for image in images:
        groups.setdefault(image.label or None, {})[image.content] = image
    if None in groups and len(groups) > 1:
        loose = next(iter(groups[None].values())).name
        raise InputError(f"{loose} has no label, and other photographs have; put every one in a folder, or none")
    if len(groups) > MOST_LABELS:
        raise LimitError(f"the photographs have {len(groups)} labels, and the limit is {MOST_LABELS}")
    for name, group in (groups or {None: {}}).items():
        _check_enough(name, len(group))
    return {name: list(groups[name].values()) for name in sorted(groups, key=str)}


def _check_enough(name: str | None, count: int) -> None:
    if count < FEWEST_PHOTOS:
        whose = f"label {name!r}" if name else "the dataset"
        raise InputError(
            f"{whose} has {count} different photographs that are not featureless; "
            f"give at least {FEWEST_PHOTOS}, and 20 or more if you can"
        )


def _sampled(files: Sequence[ImageFile], most: int, rng: np.random.Generator) -> list[ImageFile]:
    return [files[index] for index in rng.permutation(len(files))[:most]]


def _report(labels: list[KeypointLabel], groups: dict[str | None, list[ImageFile]], backgrounds: int) -> dict[str, Any]:
    return {
        "backgrounds": backgrounds,
        "labels": [
            {
                "label": label.name,
                "photographs": len(groups[label.name]),
                "used": len(label.held_out),
                "aspects": len(label.aspects),
                "max_rotation": label.max_rotation,
                "accuracy": label.accuracy,
            }
            for label in labels
        ],
    }
