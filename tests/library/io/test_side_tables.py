import numpy as np
import pytest

from shapegram.errors import InputError
from shapegram.geometry.curve import Curve
from shapegram.io.reading import read_curves
from shapegram.io.side_tables import described, only_tables
from shapegram.io.source import ReadOptions
from tests.library.io.making import SQUARE, blob, lines, reading, reasons, zipped

OUTLINE = lines(SQUARE)
SPECIES = ["elm", "oak", "ash", "elm", "yew", "oak"]


def read_all(members, **options):
    return reading("all.zip", zipped(members), **options)


def labels_of(members, **options):
    return [curve.label for curve in read_all(members, **options).items]


def tps(picture="V{}.tif"):
    return "".join(f"LM=4\n{lines(SQUARE, ' ')}IMAGE={picture.format(n + 1)}\nID={n}\n" for n in range(6))


@pytest.mark.parametrize("heading", ["", "X", "id", "No"])
def test_row_numbers_do_not_beat_the_pictures_names(heading):
    rows = [(row, f"V{n + 1}.tif", SPECIES[n]) for row, n in enumerate([3, 0, 5, 1, 4, 2])]
    assert labels_of({"v.tps": tps(), "l.csv": lines([(heading, "image", "species"), *rows])}) == SPECIES


def test_row_numbers_do_not_stand_in_for_names_that_match_nothing():
    table = lines([("", "image", "species"), *((n, f"other{n}.tif", "elm") for n in range(6))])
    found = read_all({"v.tps": tps(), "l.csv": table})
    assert {curve.label for curve in found.items} == {None}
    assert "none of its columns names a specimen" in reasons(found.skipped)


@pytest.mark.parametrize("first", [0, 1])
def test_a_number_is_an_id_or_a_picture_as_the_whole_column_shows(first):
    table = lines([("id", "species"), *enumerate(SPECIES, first)])
    assert labels_of({"v.tps": tps("00{}.jpg"), "l.csv": table}) == SPECIES


@pytest.mark.parametrize("pair", [("lat", "lon"), ("height", "width"), ("x", "y")])
@pytest.mark.parametrize("name", ["00{}.txt", "00{}", "{}", "{}.0", "C:\\scans\\00{}.TIF"])
@pytest.mark.parametrize("heading", ["file", "Catalogue"])
def test_a_table_that_names_the_specimens_is_no_outline(pair, name, heading):
    values = np.random.default_rng(0).uniform(1, 50, (6, 2)).round(1).tolist()
    table = lines([(heading, "species", *pair), *((name.format(n), SPECIES[n], *values[n]) for n in range(6))])
    found = read_all({"l.csv": table} | {f"00{n}.txt": OUTLINE for n in range(6)})
    assert [curve.label for curve in found.items] == SPECIES
    assert [curve.data for curve in found.items] == [dict(zip(pair, row, strict=True)) for row in values]
    assert not found.skipped + found.warnings


@pytest.mark.parametrize("header", ["id,lat,lon", "id,height,width", "No,cluster", "id,age", ""])
def test_numbers_name_specimens_even_where_the_other_columns_run_smoothly(header):
    rows = [(n, 50 + n // 4, 4 + n / 20)[: max(2, header.count(",") + 1)] for n in range(1, 21)]
    found = read_all({"l.csv": f"{header}\n{lines(rows)}"} | {f"{n:03}.txt": OUTLINE for n in range(1, 21)})
    assert [int(c.label or next(iter(c.data.values()))) for c in found.items] == [row[1] for row in rows]
    assert not found.skipped


def test_a_second_table_adds_to_the_first():
    tables = {"1.csv": "file,site\na,north", "2.csv": "file,Scientific name\na,Ulmus glabra"}
    [curve] = read_all({"a.txt": OUTLINE} | tables).items
    assert (curve.label, curve.data) == ("Ulmus glabra", {"site": "north"})


def test_many_measurements_describe_the_rows_of_a_wide_table():
    rng = np.random.default_rng(0)
    wide = lines([["name", *(f"V{n}" for n in range(48))], *([f"s{n}", *blob(n).ravel()] for n in range(6))])
    side = lines([["name", *(f"m{n}" for n in range(20))], *([f"s{n}", *rng.integers(1, 99, 20)] for n in range(6))])
    curves = read_all({"side.csv": side, "wide.csv": wide}).items
    assert [(len(curve.points), len(curve.data)) for curve in curves] == [(24, 20)] * 6


@pytest.mark.parametrize("header", ["id,x,y", "point,x,y", "id,lon,lat", "n,V1,V2"])
@pytest.mark.parametrize("count", [5, 24])
def test_numbered_points_do_not_name_numbered_files(header, count):
    members = {f"{n}.csv": f"{header}\n" + lines((i, *p) for i, p in enumerate(blob(n, count))) for n in range(6)}
    assert [len(curve.points) for curve in read_all(members).items] == [count] * 6


def test_other_columns_become_data_and_group():
    table = "Trees\n\nfile;Species;Group;age;mass;code;site\na;elm;t1;3;1,5;007;north\nb;NA;t2;;2;12;NA\n"
    a, b = read_all({"a.txt": OUTLINE, "b.txt": OUTLINE, "l.csv": table}).items
    assert (a.label, a.group, a.data) == ("elm", "t1", {"age": 3, "mass": 1.5, "code": "007", "site": "north"})
    assert (b.label, b.group, b.data) == (None, "t2", {"mass": 2, "code": "12"})


@pytest.mark.parametrize("heading", ["collector", "group"])
def test_another_heading_labels_only_what_has_no_labels(heading):
    table = {"l.csv": f"file,{heading}\na.txt,A\nb.txt,B\n"}
    a, b = read_all({"elm/a.txt": OUTLINE, "oak/b.txt": OUTLINE} | table).items
    assert (a.label, b.label, a.group or a.data["collector"]) == ("elm", "oak", "A")
    found = read_all({"a.txt": OUTLINE, "b.txt": OUTLINE} | table)
    assert [(curve.label, curve.group) for curve in found.items] == [("A", None), ("B", None)]
    assert f"{heading!r} is taken as the labels" in reasons(found.warnings)


def test_what_the_table_and_the_files_lack_are_warnings():
    members = {"a.txt": OUTLINE, "b.txt": OUTLINE, "l.csv": "id,site,sex\na,north,f\nz,south,m"}
    assert "set label_column" in reasons(read_all(members).warnings)
    found = read_all(members, label_column="Sex")
    assert [(curve.label, curve.data) for curve in found.items] == [("f", {"site": "north"}), (None, {})]
    assert reasons(found.warnings) == (
        "l.csv: 1 of its 2 rows name no specimen: z | l.csv: it has no row for 1 of 2 specimens: b.txt"
    )
    assert not found.skipped


@pytest.mark.parametrize(
    "table", ["file,species\na,elm", "name,species,x,y\n" + lines(("b", "elm", *p) for p in SQUARE)]
)
def test_a_label_column_must_exist(table):
    with pytest.raises(InputError, match=r"label_column is 'kind'.*species"):
        read_all({"a.txt": OUTLINE, "l.csv": table}, label_column="kind")


@pytest.mark.parametrize(
    "tables",
    [
        {"l.csv": "file,species\na/1.txt,elm\nb/1.txt,oak\nc/1.txt,ash"},
        {"l.csv": "file,species\nD:\\all\\a\\1.txt,elm\nD:\\all\\b\\1.txt,oak"},
        {"l.csv": "box,file,species\nb,1.txt,oak\na,1.txt,elm"},
        {"set/a/l.csv": "file,species\n1.txt,elm", "set/b/l.csv": "file,species\n1.txt,oak"},
    ],
)
def test_files_of_one_name_are_told_apart(tables):
    assert labels_of({"set/a/1.txt": OUTLINE, "set/b/1.txt": OUTLINE} | tables) == ["elm", "oak"]


def test_a_row_does_not_label_a_namesake():
    members = {"a/1.txt": OUTLINE, "b/1.txt": OUTLINE}
    assert labels_of(members | {"l.csv": "file,species\na/1.txt,elm\nc/1.txt,ash"}) == ["elm", "b"]
    assert "fits several" in reasons(read_all(members | {"l.csv": "file,species\n1.txt,elm"}).warnings)
    with pytest.raises(InputError, match="both 'elm' and 'oak'"):
        read_all(members | {"l.csv": "file,species\n1.txt,elm\n1.txt,oak"})
    assert labels_of({"Q.alba.txt": OUTLINE, "l.csv": "name,species\nQ.robur,elm"}) == [None]


@pytest.mark.parametrize(
    "path",
    [
        "{}/2023/x.txt",
        "2023-05-01/{}/x.txt",
        "all/{}/images/x.txt",
        "train/{}/x.txt",
        "{}/tree 1/x.txt",
        "{}/upper/x.txt",
        "{}/leaves/x.txt",
    ],
)
def test_the_folder_that_is_most_like_a_label_is_it(path):
    other = path.replace("23", "24").replace("1/", "2/").replace("train", "test").replace("upper", "lower")
    members = {each.format(label): OUTLINE for label in ("Acer", "Quercus") for each in (path, other)}
    assert labels_of(members) == [("Acer" if "Acer" in name else "Quercus") for name in members]


def test_numbered_folders_are_labels_and_a_doubt_is_told():
    assert labels_of({f"digits/{split}/{n}/x.txt": OUTLINE for split in ("train", "test") for n in "07"}) == [*"0707"]
    members = {"Acer/rubrum/x.txt": OUTLINE, "Quercus/alba/x.txt": OUTLINE}
    assert labels_of(members) == ["rubrum", "alba"]
    assert "'rubrum' and not 'Acer'" in reasons(read_all(members).warnings)
    assert labels_of({"Acer/2023/x.txt": OUTLINE}, labels_from="folder") == ["2023"]


@pytest.mark.parametrize("inner", ["1.txt", "scans/1.txt", "2023/1.txt"])
def test_one_zip_a_species(inner):
    zips = {f"{label}.zip": zipped({inner: OUTLINE}) for label in ("Acer", "Quercus")}
    assert [curve.label for curve in read_curves(list(zips.items())).items] == ["Acer", "Quercus"]
    assert labels_of({f"set/{name}": content for name, content in zips.items()}) == ["Acer", "Quercus"]


def test_a_lone_zip_is_no_label():
    assert labels_of({"Acer.zip": zipped({"1.txt": OUTLINE})}) == [None]


CURVES = [Curve(SQUARE, name=f"s/{n}.png#1", label=n, id=f"c{n}", data={"age": 1}) for n in "abc"]


def files(text):
    return [("l.csv", text.encode())]


def test_a_later_table_describes_curves_by_name_or_id():
    for names in ("a.png", "b"), ("ca", "cb"):
        table = files("id,label,lat,lon\n{},elm,51.5,4\n{},,48,11\n".format(*names))
        assert only_tables(table, ReadOptions(), CURVES)
        found = described(CURVES, table, ReadOptions())
        assert [(curve.id, curve.label) for curve in found.items] == [("ca", "elm"), ("cb", "b"), ("cc", "c")]
        assert found.items[0].data == {"age": 1, "lat": 51.5, "lon": 4}
        assert found.items[2] is CURVES[2]
        assert "no row for 1 of 3" in reasons(found.warnings)


def test_what_is_not_a_later_table():
    assert not only_tables(files("name,x,y\n" + lines(("a", *point) for point in blob())), curves=CURVES)
    assert not only_tables(files("name,lat,lon\np,1,2\nq,3,4\nr,3,9"), curves=CURVES)
    assert not only_tables([*files("name,label\na,elm"), ("a.txt", OUTLINE.encode())], curves=CURVES)
    assert only_tables(files("name,label\nz,elm"))
    with pytest.raises(InputError, match="names none of the curves"):
        described(CURVES, files("name,label\nz,elm"))
