import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from benchmarks.harness.servers import free_port
from shapegram.app.cli import cli
from shapegram.examples.leaves import example_curves
from shapegram.examples.scenes import example_photograph
from shapegram.io.writing import write_curves
from tests.library.io.making import lines, read

FRESH = example_curves(1, seed=5)


@pytest.fixture(scope="module")
def run(server):
    return lambda *words: CliRunner().invoke(cli, list(map(str, words)), env={"SHAPEGRAM_URL": server.url})


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    for curve in example_curves(4):
        (folder / "leaves" / curve.label).mkdir(parents=True, exist_ok=True)
        (folder / "leaves" / curve.label / f"{curve.name}.txt").write_text(lines(curve.points))
    (folder / "leaves" / "notes.pdf").write_text("%PDF")
    (folder / "fresh.tps").write_text(write_curves(FRESH, "tps"))
    (folder / "photos").mkdir()
    for seed in range(2):
        (folder / "photos" / f"{seed}.jpg").write_bytes(example_photograph(seed))
    return folder


@pytest.fixture(scope="module")
def trained(run, folder):
    result = run("train", folder / "leaves", "--set", "rounds=3", "-o", folder / "grammar.json")
    assert result.exit_code == 0, result.output
    return result


@pytest.fixture
def grammar(trained):
    return trained.stdout.strip()


def test_train_prints_only_the_id_to_standard_output(trained, grammar, server, folder):
    assert sorted(server.http.get(f"/v1/grammars/{grammar}").json()["labels"]) == sorted(c.label for c in FRESH)
    assert "leaves/notes.pdf: it is not a kind of file" in trained.stderr
    assert "Held-out accuracy" in trained.stderr
    assert json.loads((folder / "grammar.json").read_text())["kind"] == "shape"


def test_classify_gives_a_table_json_or_a_file(run, grammar, folder):
    rows = run("classify", grammar, folder / "fresh.tps").stdout.splitlines()[2:]
    assert [row.split()[:2] for row in rows] == [[curve.name, curve.label] for curve in FRESH]
    answer = json.loads(run("classify", grammar, folder / "fresh.tps", "--json", "-o", folder / "labels.csv").stdout)
    assert [result["label"] for result in answer["results"]] == [curve.label for curve in FRESH]
    assert (folder / "labels.csv").read_text().startswith("name,label")


def test_parse_and_sample_write_curves(run, grammar, folder):
    assert run("parse", grammar, folder / "fresh.tps", "--set", "points=20", "-o", folder / "points.tps").exit_code == 0
    assert [len(curve.points) for curve in read("a.tps", (folder / "points.tps").read_bytes())[0]] == [20] * len(FRESH)
    drawn = run("sample", grammar, "-n", 3, "--label", "oak", "--json", "-o", folder / "samples.csv")
    written, _ = read("a.csv", (folder / "samples.csv").read_bytes())
    assert [curve.points.tolist() for curve in written] == [c["points"] for c in json.loads(drawn.stdout)["curves"]]
    assert [curve.label for curve in written] == ["oak"] * 3


def test_detect_takes_one_photograph_or_a_folder(run, grammar, folder, server):
    assert run("detect", grammar, folder / "photos" / "0.jpg", "-o", folder / "found.png").exit_code == 0
    assert (folder / "found.png").read_bytes().startswith(b"\x89PNG")
    before = server.http.get("/v1/datasets").json()["total"]
    table = run("detect", grammar, folder / "photos", "--min-confidence", 0, "--set", "max_detections=1").stdout
    assert [row.split()[0] for row in table.splitlines()[2:]] == ["photos/0.jpg", "photos/1.jpg"]
    assert server.http.get("/v1/datasets").json()["total"] == before


def test_exit_codes_say_what_went_wrong(run, grammar, folder):
    for words, code, message in [
        (["classify", grammar, folder / "leaves" / "notes.pdf"], 1, "No outline was found"),
        (["sample", "no-such-grammar"], 1, "no-such-grammar"),
        (["train", folder / "fresh.tps", "--set", "rounds=-1"], 1, "rounds"),
        (["classify", grammar, folder / "absent"], 2, "Invalid value"),
        (["classify", grammar], 2, "either files or --dataset"),
        (["sample", grammar, "-o", "samples.doc"], 2, "must end in"),
        (["sample", grammar, "--url", f"http://127.0.0.1:{free_port()}"], 3, "shapegram serve"),
    ]:
        result = run(*words)
        assert (result.exit_code, result.stdout) == (code, ""), result.output
        assert message in result.stderr


def test_registering_imports_nothing_slow():
    program = (
        "import sys, shapegram.app.commands.arguments; sys.exit(bool({'httpx', 'numpy', 'fastapi'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_dataset_is_corrected_and_trained_on_by_a_filter(run, folder, server):
    def output(*words):
        result = run(*words)
        assert result.exit_code == 0, result.output
        return result.stdout

    def curves(*words):
        return json.loads(output("datasets", "curves", dataset, "--json", *words))["curves"]

    dataset = output("datasets", "upload", folder / "leaves").strip()
    first, second, *_ = (curve["id"] for curve in curves("--where", "label=oak"))
    assert "age=3" in output("datasets", "change", dataset, first, "label=1.10", "age=3", "site=north")
    output("datasets", "change", dataset, first, "site=")
    assert [(curve["label"], curve["data"]) for curve in curves("--where", 'age={"min": 3}')] == [("1.10", {"age": 3})]
    output("datasets", "remove", dataset, second)
    assert len(output("datasets", "add", dataset, folder / "fresh.tps").split()) == len(FRESH)
    (folder / "sites.csv").write_text(f"id,site\n{first},south\n")
    described = run("datasets", "add", dataset, folder / "sites.csv")
    assert (described.stdout.strip(), "assumption" in described.stderr) == (first, True)
    output("datasets", "rename", dataset, "autumn")
    assert [dataset, "autumn", "curves", "19"] in map(str.split, output("datasets", "list").splitlines())

    chosen = "--dataset", dataset, "--where", "label=oak", "--where", "label=maple"
    grammar = output("train", *chosen, "--set", "rounds=1").strip()
    assert server.http.get(f"/v1/grammars/{grammar}").json()["trained_on"]["labels"] == {"maple": 5, "oak": 3}
    results = json.loads(output("classify", grammar, *chosen, "--json"))["results"]
    assert [result["id"] for result in results] == [curve["id"] for curve in curves(*chosen[2:])]
    output("grammars", "rename", grammar, "two")
    assert [grammar, "two"] in (line.split()[:2] for line in output("grammars", "list").splitlines())
    output("datasets", "curves", dataset, "--where", "site=south", "-o", folder / "one.dig.tps")
    assert [curve.id for curve in read("a.tps", (folder / "one.dig.tps").read_bytes())[0]] == [first]
    assert run("datasets", "remove", dataset, "..").exit_code == 1
    output("datasets", "delete", dataset)
    assert run("datasets", "curves", dataset).exit_code == 1
