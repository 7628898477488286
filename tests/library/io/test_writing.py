import csv
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest

from shapegram.geometry.curve import Curve
from shapegram.io.writing import stream_classifications, stream_parses, write_curves
from tests.library.io.making import SQUARE, blob, read

CURVES = [
    Curve(blob() / 3, name='=SUM(A1) <b>&"', label="-ELM, ID=2", landmarks={"@tip": (1.5, 2.0)}, scale=1e-5),
    Curve(blob(1) * 1e-7, closed=False, name="é\nLM=3", label="'=quoted"),
    Curve(blob(4), name="ID", id="curve_1", group="=IMAGE 3", axes="y_up", data={"x": -2, "=a": "+b", "Größe": 0.5}),
    Curve(blob(5), name="odd", axes="degrees", data={"z": 1, "species": "elm", "data.a": "007", "a": 'LM=3,"4"'}),
    Curve(np.array([*SQUARE, SQUARE[0]]) - 1.0),
    Curve(blob(2)[:9], name="twin", label="NA"),
    Curve(blob(3)[:2] + 1e9, closed=False, name="twin", label="NA"),
]
PARSES = [
    {
        "name": f"ELM {seed}",
        "label": "oak",
        "given_label": "elm",
        "scale": 0.5,
        "points": blob(seed).tolist(),
        "id": f"curve_{seed}",
        "group": "tree",
        "axes": "y_up",
        "data": {"age": seed},
        "landmarks": {"base": [3.0, 4.0], "tip": [1.0, 2.0]} if seed else {"tip": [1.0, 2.0]},
        "tree": {"symbol": "S", "start": 3, "end": 3, "children": []},
    }
    for seed in range(2)
]


def write_parses(parses, format):
    return "".join(stream_parses(parses, format))


def described(curves):
    return [curve.to_json() | {"points": curve.points.tolist()} for curve in curves]


@pytest.mark.parametrize("format", ["csv", "tps", "tpsdig", "svg"])
@pytest.mark.parametrize("curves", [CURVES, *([curve] for curve in CURVES)])
def test_what_is_written_is_read_back_the_same(format, curves):
    again, skipped = read(f"a.{format[:3]}", write_curves(curves, format))
    assert described(again) == described(curves)
    assert not skipped


@pytest.mark.parametrize("format", ["csv", "tps"])
def test_parses_are_read_back_as_their_points_and_landmarks(format):
    curves, _ = read(f"a.{format}", write_parses(PARSES, format))
    for curve, parse in zip(described(curves), PARSES, strict=True):
        assert all(curve[name] == parse[name] for name in ("id", "name", "group", "axes", "scale", "points"))
        assert (curve["label"], curve["data"]) == (
            "elm",
            parse["data"] | {"predicted_label": "oak", "correspondence": "oak"},
        )
        assert curve["landmarks"] == {name: tuple(place) for name, place in parse["landmarks"].items()}


def test_a_tps_specimen_is_one_block_of_numbers():
    """Momocs takes the lines after LM= for the outline, and gives NAs if a CURVES line is among them."""
    for specimen, curve in zip(write_curves(CURVES, "tps").split("LM=")[1:], CURVES, strict=True):
        count, *lines = specimen.splitlines()
        assert [list(map(float, line.split(" "))) for line in lines[: int(count)]] == curve.points.tolist()
        assert lines[int(count)].startswith("ID=")


def test_a_table_is_marked_as_utf_8_for_excel_unless_it_is_ascii():
    assert write_curves([Curve(SQUARE, data={"site": "Öland"})], "csv").encode().startswith(b"\xef\xbb\xbfcurve,")
    assert write_curves([Curve(SQUARE, data={"site": "Oland"})], "csv").encode().startswith(b"curve,")


def test_tps_keywords_appear_only_as_keys():
    """geomorph and Momocs find a specimen's parts by searching every line for these words."""
    for line in (write_curves(CURVES, "tps") + write_parses(PARSES, "tps")).splitlines():
        assert not re.search("LM|ID|IMAGE|SCALE|CURVE|POINTS|(?i:lm=)", line[1:])
    assert write_parses(PARSES, "tps").count("LM=25\r\n1.0 2.0\r\n") == 2


def test_names_stay_text_in_a_spreadsheet_and_in_svg():
    result = {"name": "=1+1", "label": "@elm", "confidence": 0.75, "probabilities": {"@elm": 0.75, "oak": 0.25}}
    more = {"typicality": 0.5, "unusual": False, "mirrored": True, "group": "-a", "data": {"=b": "=c", "Label": -2}}
    table = "".join(stream_classifications([result | more], [{"name": "+lost.txt", "reason": "it is empty"}]))
    assert table.splitlines() == [
        "name,label,confidence,typicality,unusual,mirrored,p_@elm,p_oak,id,given_label,group,scale,axes,skipped,'=b,data.Label",
        "'=1+1,'@elm,0.75,0.5,FALSE,TRUE,0.75,0.25,,,'-a,,,,'=c,-2",
        "'+lost.txt,,,,,,,,,,,,,it is empty,,",
    ]
    for row in csv.DictReader(io.StringIO(write_curves(CURVES, "csv"))):
        assert not any(row[column].startswith(("=", "-", "@")) for column in ("name", "label", "landmark"))
    assert CURVES[0].name in ElementTree.fromstring(write_curves(CURVES, "svg")).itertext()
