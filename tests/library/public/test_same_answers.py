"""The library and the service give the same answers, from each other's models."""

import io
import pickle

import numpy as np
import pytest
from PIL import Image

import shapegram
from tests.library.detection.keypoints.scenes import emblem_model, photographs, scene

LEAVES = shapegram.example_curves(2, seed=1)


def leaves_of(value):
    if isinstance(value, dict):
        return [leaf for name, own in value.items() if name != "time" for leaf in (name, *leaves_of(own))]
    return [leaf for own in value for leaf in leaves_of(own)] if isinstance(value, list | tuple) else [value]


def assert_same(one, other):
    expected = [pytest.approx(leaf, 1e-5, 1e-6) if isinstance(leaf, float) else leaf for leaf in leaves_of(other)]
    assert leaves_of(one) == expected


def assert_answer_alike(one, other):
    for ask in (
        lambda model: model.classify(LEAVES),
        lambda model: model.classify("leaves"),
        lambda model: model.parse([curve.points for curve in LEAVES], points=20, label="oak", banded=False),
        lambda model: model.detect("garden.jpg", max_detections=1),
        lambda model: [curve.points.tolist() for curve in [*model.sample(3, seed=4), *model.typical()]],
        lambda model: [model.labels, model.report],
    ):
        assert_same(ask(one), ask(other))


def test_a_saved_model_imports_into_the_service(model, client, folder):
    model.save("leaves.json")
    assert_answer_alike(model, client.load("leaves.json"))


def test_an_export_loads_into_the_library_and_is_what_it_would_train(client, folder):
    remote = client.train("leaves", backgrounds="empty")
    remote.save("leaves.json")
    assert_answer_alike(shapegram.load("leaves.json"), remote)
    assert_answer_alike(shapegram.train("leaves", backgrounds="empty"), remote)


def test_a_keypoint_model_goes_both_ways(client, tmp_path):
    remote, pixels = client.load(emblem_model().to_document()), scene(2000, (1, (70, 70), 1, 0))
    remote.save(tmp_path / "emblem.json")
    for local in shapegram.load(tmp_path / "emblem.json"), pickle.loads(pickle.dumps(emblem_model())):
        assert len(local.detect(pixels)["predictions"]) == 1
        assert_same(local.detect(pixels), remote.detect(pixels))
        assert_same(local.classify([pixels, pixels.T]), remote.classify([pixels, pixels.T]))
    for either in local, remote:
        with pytest.raises(shapegram.InputError, match="has no outlines"):
            either.sample()


def test_photographs_in_memory_keep_their_labels_and_their_order(client, remote, model):
    pictures = [image.content for image in photographs(1, 3)]
    assert client.upload(pictures, ["a/b", 7, "a/b"], kind="images")["labels"] == {"a/b": 2, "7": 1}
    gardens = [np.zeros((50, 60)), Image.open(io.BytesIO(shapegram.example_photograph(1)))]
    found = remote.detect(gardens)
    assert_same(found, model.detect(gardens))
    assert "<image" in found[1]._repr_svg_()


def test_more_curves_than_are_answered_at_once_become_a_job(remote):
    assert [result["label"] for result in remote.classify(LEAVES * 30)] == [curve.label for curve in LEAVES] * 30


def test_refusals_are_the_librarys_exceptions(remote):
    with pytest.raises(shapegram.InputError, match="no label 'fern'"):
        remote.parse(LEAVES, label="fern")
