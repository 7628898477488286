from dataclasses import replace

import numpy as np
import pytest

from shapegram import KeypointModel, train
from shapegram.detection.keypoints.keypoint_training import KeypointOptions, train_keypoints
from shapegram.errors import InputError
from shapegram.io.images import ImageFile
from tests.library.checkpoints import Crash, Memory
from tests.library.detection.keypoints.scenes import backgrounds, encoded, photographs, scene

UPRIGHT = KeypointOptions(max_rotation=0)


def unseen(kind, seed=3000):
    return encoded(scene(seed, (kind, (110, 70), 1, 0)))


def test_a_mixed_pile_separates_into_aspects():
    model = train(photographs(1, 12) + photographs(2, 12), backgrounds=backgrounds(), max_rotation=0)
    first, second = (
        {model.detect(unseen(kind, seed))["predictions"][0]["aspect"] for seed in range(3000, 3004)} for kind in (1, 2)
    )
    assert not first & second


def test_labelled_folders_classify_without_backgrounds_and_resume_after_a_crash():
    images, memory, messages = photographs(1, 8, "ash") + photographs(2, 8, "elm"), Memory(), []

    def crash(fraction, message, log_likelihood=None):
        if message.endswith("elm"):
            raise Crash

    with pytest.raises(Crash):
        train_keypoints(images, [], UPRIGHT, crash, memory)
    model = KeypointModel(
        train_keypoints(images, [], UPRIGHT, lambda _, text, score=None: messages.append(text), memory)
    )

    assert not any(message.endswith("ash") for message in messages)
    tests = [unseen(1), unseen(2), encoded(scene(3001)), encoded(np.zeros((50, 50), np.uint8))]
    ash, elm, clutter, blank = model.classify(tests)
    assert [ash["label"], elm["label"], blank["label"]] == ["ash", "elm", None]
    assert [answer["unusual"] for answer in (ash, elm, clutter, blank)] == [False, False, True, True]
    assert sum(ash["probabilities"].values()) == pytest.approx(1)


def test_photographs_that_share_nothing_are_refused():
    with pytest.raises(InputError, match="share no object"):
        train_keypoints(backgrounds(11), [], UPRIGHT)


def test_copies_of_one_photograph_count_once():
    with pytest.raises(InputError, match="has 1 different"):
        train_keypoints(photographs(1, 1) * 20, [], UPRIGHT)


def test_featureless_photographs_are_refused():
    blanks = [ImageFile("blank.png", None, encoded(np.full((60, 60), shade, np.uint8))) for shade in range(8)]
    with pytest.raises(InputError, match="featureless"):
        train_keypoints(blanks, [], UPRIGHT)


def test_a_photograph_outside_the_folders_is_named():
    images = photographs(1, 7, "ash")
    with pytest.raises(InputError, match=r"stray\.png has no label"):
        train_keypoints([*images, replace(images[0], name="stray.png", label=None)], [], UPRIGHT)
