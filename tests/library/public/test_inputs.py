"""The library takes what a notebook has."""

import io
import pickle
from pathlib import Path

import numpy as np
import pandas
import pytest
from PIL import ExifTags, Image

import shapegram
from shapegram.geometry.polygons import filled

LEAVES = shapegram.example_curves(1, seed=1)
OAK = LEAVES[2]
MASK = filled(OAK.z + 20 + 20j, (280, 240))


@pytest.mark.parametrize(
    "given",
    [
        OAK,
        OAK.points,
        OAK.points.tolist(),
        [tuple(point) for point in OAK.points],
        OAK.points.astype(np.float32),
        np.asfortranarray(OAK.points),
        (OAK.points * 10).astype(np.int32)[:, None],
        OAK.z,
        pandas.DataFrame(OAK.points, columns=["x", "y"]),
        {"points": OAK.points.tolist(), "site": "north"},
        MASK,
        MASK.astype(bool),
        MASK.astype(np.int64) * 7,
        MASK.astype(float),
        np.dstack([MASK * 0.9] * 3),
        Image.fromarray(MASK * 255),
        Image.fromarray(MASK * 255).convert("1"),
    ],
    ids=lambda given: f"{type(given).__name__}{getattr(given, 'shape', '')}",
)
def test_one_shape_in_any_form_alone_or_in_a_list(model, given):
    assert [result["label"] for result in model.classify(given)] == ["oak"]
    assert [result["label"] for result in model.classify([LEAVES[0], given])] == ["linden", "oak"]


@pytest.mark.parametrize("collect", [np.array, pandas.Series, tuple, iter])
def test_several_shapes_in_any_collection(model, collect):
    results = model.classify(collect([curve.points for curve in LEAVES]))
    assert [result["label"] for result in results] == model.labels


def test_paths_are_read_together_and_folders_are_labels(folder):
    assert [curve.label for curve in shapegram.read(Path("leaves").glob("*/1.txt"))] != [None] * 4
    Path("labels.csv").write_text("file,label\n1.txt,elm\n")
    assert [curve.label for curve in shapegram.read(["leaves/oak/1.txt", Path("labels.csv")])] == ["elm"]
    assert [curve.label for curve in shapegram.read(["leaves/oak", "leaves/maple/1.txt"], [0, 1])] == [*"00001"]


def test_what_is_left_out_is_never_silent(folder, model):
    Path("leaves/notes.pdf").write_text("%PDF")
    for call in shapegram.read, model.classify:
        with pytest.warns(shapegram.SkippedWarning, match="notes.pdf") as caught:
            assert [entry["name"] for entry in call("leaves").skipped] == ["leaves/notes.pdf"]
        assert caught[0].filename == __file__


@pytest.mark.parametrize("labels", [[0, 1, 2, 10], np.array([0, 1, 2, 10]), pandas.Series([0, 1, 2, 10.0])])
def test_labels_that_are_numbers_become_their_text(labels):
    model = shapegram.train([curve.points for curve in LEAVES], labels, rounds=1)
    assert [result["label"] for result in model.classify(LEAVES)] == ["0", "1", "2", "10"]
    assert model.sample(1, label=0)[0].label == model.parse(OAK, label=0)[0]["label"] == "0"


def test_a_missing_label_is_no_label():
    assert [curve.label for curve in shapegram.read(LEAVES[:3], [np.nan, pandas.NA, None])] == [None] * 3


def test_bare_points_are_open_for_a_model_of_open_curves():
    halves = [curve.points[:120] for curve in LEAVES]
    model = shapegram.train(halves, range(4), closed=False, rounds=1)
    assert [result["label"] for result in model.classify(halves)] == [*"0123"]


def boxes(answer):
    return np.array(sorted([one["x"], one["y"], one["width"], one["height"]] for one in answer["predictions"]))


@pytest.mark.parametrize(
    "form",
    [
        lambda image: image,
        lambda image: image.convert("RGBA"),
        lambda image: image.convert("CMYK"),
        np.asarray,
        lambda image: np.asarray(image) / 255,
        lambda image: np.asarray(image).astype(np.int64),
        lambda image: np.asarray(image).astype(np.uint16) * 257,
    ],
)
def test_a_photograph_in_any_form(model, form):
    content = shapegram.example_photograph(1)
    given, expected = form(Image.open(io.BytesIO(content))), boxes(model.detect(content))
    assert boxes(model.detect(given)) == pytest.approx(expected, abs=2)
    assert [len(answer["predictions"]) for answer in model.detect([given, given])] == [2, 2]


def test_a_pil_image_is_searched_as_its_pixels_stand(model):
    exif, content = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    Image.new("RGB", (60, 40)).save(content, "JPEG", exif=exif)
    assert model.detect(Image.open(content))["image"] == {"width": 60, "height": 40}
    assert model.detect(content.getvalue())["image"] == {"width": 40, "height": 60}


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda model: shapegram.read("absent/"), "cannot read .*absent: No such file"),
        (lambda model: shapegram.read([]), "the list is empty"),
        (lambda model: shapegram.read(OAK, kind="scans"), '"curves" or "images"'),
        (lambda model: shapegram.train(LEAVES, [1, 2]), "2 labels for 4 items"),
        (lambda model: shapegram.train(LEAVES, "oak"), "one label for each"),
        (lambda model: shapegram.train(LEAVES, round=3), "no option 'round'; the options are: .*rounds"),
        (lambda model: shapegram.train(LEAVES, rounds=-1), "rounds"),
        (lambda model: shapegram.train(None), "None is not a path"),
        (lambda model: shapegram.load(__file__), "not a saved model"),
        (lambda model: shapegram.Curve(OAK.points, scale=-1), "positive"),
        (lambda model: shapegram.Curve(OAK.points, landmarks={"tip": 3}), "'tip'"),
        (lambda model: model.classify([OAK, OAK.points.T]), r"item 1: .*shape \(2, 240\)"),
        (lambda model: model.classify(np.ones((240, 3))), r"shape \(240, 3\)"),
        (lambda model: model.classify(np.r_[OAK.points, [[np.nan, 0]]]), "point 240"),
        (lambda model: model.detect(OAK), "not a photograph"),
        (lambda model: model.detect(np.zeros((9, 9, 3), str)), "picture is numbers"),
        (lambda model: model.sample(-1), "count"),
        (lambda model: model.sample(label="fern"), "no label 'fern'"),
        (lambda model: model.save("leaves.pkl"), r"\.json"),
        (lambda model: model.save("absent/leaves.json"), "cannot write"),
    ],
)
def test_errors_are_the_librarys_own_and_name_the_cause(model, call, words):
    with pytest.raises(shapegram.InputError, match=words) as caught:
        call(model)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_nothing_gives_nothing(model):
    assert model.classify([]) == model.parse([]) == model.detect([]) == model.sample(0) == []
    assert model.detect(np.zeros((100, 100)))["predictions"] == []
