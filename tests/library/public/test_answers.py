"""Answers draw themselves, save themselves, and go into pandas."""

import base64
import json
import pickle
import re
import threading
import time
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pandas
import pytest

import shapegram
from shapegram import progress_bars

LEAVES = shapegram.example_curves(1, seed=1)


def drawings(shown):
    html = shown._repr_html_() if hasattr(shown, "_repr_html_") else None
    sources = [base64.b64decode(each) for each in re.findall(r'base64,([^"]*)', html)] if html else [shown._repr_svg_()]
    return [ElementTree.fromstring(source) for source in sources]


def polygons(shown):
    return [len(drawing.findall(".//{*}polygon")) for drawing in drawings(shown)]


def test_curves_models_parses_and_detections_draw_themselves(model, folder):
    assert (polygons(LEAVES[0]), polygons(LEAVES[:3]), polygons(model)) == ([1], [3], [4])
    parses = model.parse(LEAVES)
    assert len(drawings(parses)) == 4
    assert "oak-1: oak" in "".join(drawings(parses[2])[0].itertext())
    (overlay,) = drawings(model.detect("garden.jpg"))
    assert overlay.find("{*}image") is not None
    assert "maple" in "".join(overlay.itertext())


def test_a_long_list_shows_its_beginning_and_says_so():
    many = shapegram.example_curves(20)
    assert polygons(many) == [60]
    assert "The first 60 of 80." in many._repr_html_()


def test_a_name_stays_text_in_a_drawing():
    assert "<script>&" in drawings(replace(LEAVES[0], name="<script>&"))[0].itertext()


def test_results_go_straight_into_pandas(model, folder):
    assert pandas.DataFrame(model.classify(LEAVES))["label"].tolist() == model.labels
    assert pandas.DataFrame(model.parse(LEAVES))["name"].tolist() == [curve.name for curve in LEAVES]
    assert sorted(pandas.DataFrame(model.detect("garden.jpg")["predictions"])["class"]) == ["maple", "oak"]
    assert pandas.DataFrame(LEAVES)["label"].tolist() == model.labels


def test_results_are_plain_data(model):
    for results in model.classify(LEAVES), model.parse(LEAVES):
        assert json.loads(json.dumps(results)) == pickle.loads(pickle.dumps(results)) == results


@pytest.mark.parametrize("name", ["a.csv", "a.tps", "a.svg", "A.JSON"])
def test_saved_curves_are_read_back(tmp_path, name):
    LEAVES.save(tmp_path / name)
    for read, saved in zip(shapegram.read(tmp_path / name), LEAVES, strict=True):
        assert (read.name, read.label, read.landmarks) == (saved.name, saved.label, saved.landmarks)
        assert read.points.tolist() == saved.points.tolist()


def test_results_are_saved_as_they_now_stand(model, folder):
    results = model.classify(LEAVES)
    results.reverse()
    results[:2].save("labels.csv")
    assert pandas.read_csv("labels.csv")["label"].tolist() == ["willow", "oak"]
    model.detect(["garden.jpg"]).save("found.coco.json")
    assert len(json.loads(Path("found.coco.json").read_text())["annotations"]) == 2


def test_only_long_work_shows_a_bar(capsys, monkeypatch):
    with progress_bars.watched(True, "Training") as progress:
        progress(0.5, "quick")
    assert not capsys.readouterr().err
    monkeypatch.setattr(progress_bars, "PATIENCE_SECONDS", 0)
    with progress_bars.watched(True, "Training") as progress:
        progress(0.5, "round\x1b 2")
        deadline = time.monotonic() + 60
        while "round 2" not in (shown := capsys.readouterr().err) and time.monotonic() < deadline:
            time.sleep(0.02)
    assert "Training:  50%" in shown


@pytest.mark.parametrize("verb", ["train", "classify", "parse", "detect"])
def test_every_long_call_reports_and_can_be_canceled(model, verb):
    def cancel(fraction, message):
        raise threading.BrokenBarrierError

    call = shapegram.train if verb == "train" else getattr(model, verb)
    with pytest.raises(threading.BrokenBarrierError):
        call(shapegram.example_photograph() if verb == "detect" else LEAVES, progress=cancel)
