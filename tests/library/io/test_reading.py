import gzip
import json
import zipfile

import pytest

from shapegram.errors import InputError, LimitError
from shapegram.io import archives, source
from shapegram.io.reading import read_curves, read_images
from tests.library.io.making import SQUARE, disc, lines, read, reading, reasons, saved, zipped

OUTLINE = lines(SQUARE)
PICTURE = saved(disc() > 0.5)


def labels_of(members, **options):
    return [curve.label for curve in read("all.zip", zipped(members), **options)[0]]


def test_a_folder_is_a_label_and_clutter_is_ignored():
    members = {"set/elm/a.txt": OUTLINE, "set\\oak\\b.png": PICTURE, "c.csv": OUTLINE, "notes.pdf": "%PDF"}
    members |= {"__MACOSX/set/elm/._a.txt": b"\0\5\26\7", "set/.DS_Store": b"\0", "set/Thumbs.db": b"\0"}
    curves, skipped = read("all.zip", zipped(members))
    assert [(c.name, c.label) for c in curves] == [("set/elm/a.txt", "elm"), ("set/oak/b.png", "oak"), ("c.csv", None)]
    assert [entry.name for entry in skipped] == ["notes.pdf"]


@pytest.mark.parametrize(
    "table",
    [
        "file,species\na.txt,elm\né.txt,oak\n",
        "A,elm\nscans/É,oak\n",
        "Herbarium\n\nLength;Species;Width;ID\n3,5;elm;2;a\n4;oak;1,5;é\n",
    ],
)
def test_a_label_table_outranks_the_folder(table):
    assert labels_of({"labels.csv": table, "scans/a.txt": OUTLINE, "scans/e\u0301.txt": OUTLINE}) == ["elm", "oak"]


def test_a_label_table_knows_a_tps_specimen_by_id_or_picture():
    tps = "".join(f"LM=4\n{lines(SQUARE, ' ')}IMAGE=p{n}.jpg\nID={n}\n" for n in (1, 2))
    for table in ("id,class\n1,7\n2,8", "image,class\np1,7\np2,8"):
        assert labels_of({"a.tps": tps, "b.csv": table}) == ["7", "8"]


@pytest.mark.parametrize(("way", "label"), [("auto", "set"), ("file", "bird-12"), ("name", "bird")])
def test_other_ways_to_label(way, label):
    assert labels_of({"set/bird-12.png": PICTURE}, labels_from=way) == [label]


def test_a_picture_beside_its_annotations_is_not_traced():
    notes = json.dumps({"imagePath": "a.png", "shapes": [{"label": "elm", "points": SQUARE}]})
    assert labels_of({"a.png": PICTURE, "a.json": notes}) == ["elm"]


@pytest.mark.parametrize(
    ("stated", "expected"),
    [("C:\\mine\\ELM.PNG", "pictures/elm.png"), ("b/1.png", "pictures/b/1.png"), ("oak.png", None)],
)
def test_an_annotated_picture_is_found_in_any_folder_and_case(stated, expected):
    pictures = {f"pictures/{name}.png": PICTURE + name.encode() for name in ("elm", "a/1", "b/1")}
    found = reading("all.zip", zipped({"tps/a.tps": f"LM=4\n{OUTLINE}IMAGE={stated}", **pictures}))
    assert (found.items[0].picture, len(found.items), found.skipped) == (expected, 3 if expected else 4, [])
    assert found.pictures.get(expected) == pictures.get(expected)


@pytest.mark.parametrize(("encoding", "label"), [("shift_jis", "イチョウ"), ("CP1251", "Дуб"), ("gbk", "银杏")])
def test_text_that_is_not_utf8_takes_an_encoding(encoding, label):
    text = "species,x,y\n" + lines((label, *point) for point in SQUARE)
    assert "read as Windows-1252" in reasons(reading("a.csv", text.encode(encoding)).warnings)
    for content in text.encode(encoding), text.encode(), text.encode("utf-16"):
        found = reading("a.csv", content, encoding=encoding)
        assert (found.items[0].label, found.warnings) == (label, [])


def test_a_wrong_encoding_is_an_error():
    assert reading("a.csv", f"# é\n{OUTLINE}".encode("cp1252"), encoding="windows-1252").warnings == []
    with pytest.raises(InputError, match="neither UTF-8 nor shift_jis"):
        read("a.csv", b"# \x81 \n" + OUTLINE.encode(), encoding="sjis")
    with pytest.raises(ValueError, match="name of a text encoding"):
        read("a.csv", OUTLINE, encoding="zip")


@pytest.mark.parametrize(
    ("name", "content", "advice"),
    [
        ("a.json", '{"a.jpg1": {"filename": "a.jpg", "regions": [{"shape_attributes": {}}]}}', "VIA.*COCO"),
        ("a.csv", "filename,file_size,region_count,region_id,region_shape_attributes\na,1,1,0,{}", "VIA.*COCO"),
        ("a.json", '[{"annotations": [{"result": [{"from_name": "label"}]}]}]', "Label Studio.*COCO"),
        ("a.json", '[{"image": "a", "label": [{"points": [], "polygonlabels": ["a"]}]}]', "Label Studio.*COCO"),
        ("a.xml", '<?xml version="1.0"?>\n<annotations>\n  <version>1.1</version></annotations>', "CVAT.*COCO"),
        ("a.zip", zipped({"lakes.shp": b"\0\0'\n", "lakes.dbf": b"\3"}), "shapefile.*GeoJSON"),
    ],
)
def test_a_format_that_is_not_read_is_named_with_the_export_to_use(name, content, advice):
    with pytest.raises(InputError, match=advice):
        read(name, content)


def test_photographs_are_kept_as_they_are():
    members = {"cat/a.png": PICTURE, "b.png": PICTURE, "cut.png": PICTURE[:60], "l.csv": "file,label\nb.png,dog"}
    images, skipped, *_ = read_images([("all.zip", zipped(members))])
    assert [(i.name, i.label, i.content) for i in images] == [("cat/a.png", "cat", PICTURE), ("b.png", "dog", PICTURE)]
    assert [entry.name for entry in skipped] == ["cut.png"]
    with pytest.raises(InputError, match="No photograph was found"):
        read_images([("a.txt", OUTLINE.encode())])


def test_a_damaged_file_leaves_the_others():
    files = [("a.zip", zipped({"a.txt": OUTLINE})[:-9]), ("b.xlsx", b"PK\3\4"), ("c.csv", b""), ("d", OUTLINE.encode())]
    curves, skipped, *_ = read_curves(files)
    assert [curve.name for curve in curves] == ["d"]
    for reason in ("damaged", "not a readable workbook", "empty"):
        assert reason in reasons(skipped)


@pytest.mark.parametrize("path", ["../a.txt", "/a.txt", "b/../../a.txt", "..\\a.txt", "C:\\a.txt"])
def test_a_path_may_not_leave_the_archive(path):
    with pytest.raises(InputError, match="leaves the archive"):
        read("all.zip", zipped({path: OUTLINE}))


def test_bombs_are_refused():
    zeros = bytes(archives.RATIO_APPLIES_FROM + 1)
    nested = zipped({"a.txt": OUTLINE})
    for _ in range(archives.MAX_DEPTH):
        nested = zipped({"inner.zip": nested})
    for content in (zipped({"a.csv": zeros}), gzip.compress(zeros), nested):
        with pytest.raises(LimitError):
            read("bomb", content)
    with pytest.raises(InputError, match="Deflate"):
        read("a.zip", zipped({"a.txt": OUTLINE}, zipfile.ZIP_BZIP2))


@pytest.mark.parametrize(
    ("module", "limit"),
    [(archives, "MAX_FILES"), (archives, "MAX_UNPACKED_BYTES"), (source, "MAX_CURVES"), (source, "MAX_TOTAL_POINTS")],
)
def test_limits_hold_across_the_files_of_an_upload(monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(LimitError, match="limit"):
        read("all.zip", zipped({f"{number}.txt": OUTLINE for number in range(3)}))
