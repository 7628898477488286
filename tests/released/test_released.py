"""What users stored with a released version opens whole: its database, on either engine, and its exports."""

import io
import json
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pytest
from alembic import command
from PIL import Image
from sqlalchemy import MetaData, create_engine, insert, select

from shapegram.app.settings import Settings
from shapegram.app.store.database import alembic_config, connect
from tests.in_process import InProcess

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
KINDS = "shape", "open", "hand-built", "keypoint"


@pytest.fixture(scope="module", params=ARCHIVES, ids=lambda path: path.name.removesuffix(".tar.xz"))
def folder(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(request.param) as archive:
        for member in archive:
            (folder / member.name).write_bytes(archive.extractfile(member).read())
    return folder


@pytest.fixture(scope="module")
def recorded(folder):
    return json.loads((folder / "recorded.json").read_text())


def copy_to_postgresql(path, url):
    """The same rows, under the schema that the release had."""
    source, target = create_engine(f"sqlite:///{path}"), connect(Settings(database_url=url))
    old, new = MetaData(), MetaData()
    with source.connect() as reading, target.begin() as writing:
        old.reflect(reading)
        command.upgrade(alembic_config(connection=writing), reading.scalar(select(old.tables["alembic_version"])))
        new.reflect(writing)
        for table in old.sorted_tables:
            rows = reading.execute(select(table)).mappings().all()
            if rows and table.name != "alembic_version":
                writing.execute(insert(new.tables[table.name]), rows)
    source.dispose()
    target.dispose()


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def upgraded(request, folder, tmp_path_factory):
    data, url = tmp_path_factory.mktemp("data"), None
    shutil.copy(folder / "shapegram.db", data)
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres").new_database()
        copy_to_postgresql(data / "shapegram.db", url)
    service = InProcess(data_dir=data, database_url=url)
    yield service
    service.engine.dispose()


@pytest.fixture
def http(upgraded, recorded):
    return upgraded.client(recorded["key"])


def assert_holds(now, then):
    """Later versions may add fields."""
    assert {name: now[name] for name in then} == then


def assert_answers_as_it_did(http, id, kind, folder, recorded):
    def ask(verb, **body):
        return http.post(f"/v1/grammars/{id}/{verb}", **body).raise_for_status().json()

    if curves := recorded["curves"].get(kind):
        classified, parsed = (ask(verb, json={"curves": curves})["results"] for verb in ("classify", "parse"))
        for now, then in zip(classified, recorded["answers"][kind]["classify"], strict=True):
            assert now["label"] == then["label"]
            assert now["confidence"] == pytest.approx(then["confidence"], abs=0.05)
        for now, then in zip(parsed, recorded["answers"][kind]["parse"], strict=True):
            assert (now["label"], list(now["landmarks"])) == (then["label"], list(then["landmarks"]))
            near = 0.03 * np.ptp(then["points"], axis=0).max()
            for name, place in then["landmarks"].items():
                assert now["landmarks"][name] == pytest.approx(place, abs=near)
    if picture := recorded["pictures"].get(kind):
        found = ask("detect", files={"file": (folder / picture).read_bytes()})["predictions"]
        then = recorded["detections"][kind]
        assert sorted(one["class"] for one in found) == sorted(one["class"] for one in then) != []
        for old in then:
            new = next(one for one in found if one["class"] == old["class"])
            sides = "x", "y", "width", "height"
            assert [new[side] for side in sides] == pytest.approx([old[side] for side in sides], abs=4)


def test_the_key_is_still_needed(upgraded):
    assert upgraded.http.get("/v1/datasets").status_code == 401


def test_datasets_keep_every_curve_and_photograph(http, recorded):
    for then in recorded["datasets"]:
        route = f"/v1/datasets/{then['id']}"
        assert_holds(http.get(route).json(), then)
        if then["kind"] == "curves":
            curves = http.get(f"{route}/curves").json()["curves"]
            for new, old in zip(curves, recorded["dataset_curves"][then["id"]], strict=True):
                assert_holds(new, old)
        else:
            for index in range(then["count"]):
                assert Image.open(io.BytesIO(http.get(f"{route}/images/{index}").content)).size == (200, 150)


def test_old_curves_have_ids_by_which_they_are_corrected(http, recorded):
    then = next(dataset for dataset in recorded["datasets"] if dataset["kind"] == "curves")
    route = f"/v1/datasets/{then['id']}/curves"
    old = http.get(route).json()["curves"]
    (added,) = http.post(route, json={"curves": old[:1]}).json()["added"]
    assert len({added, *(curve["id"] for curve in old)}) == then["count"] + 1
    assert http.patch(f"{route}/{old[1]['id']}", json={"age": 3}).json() == old[1] | {"data": {"age": 3}}
    http.delete(f"{route}/{added}").raise_for_status()
    assert_holds(http.get(f"/v1/datasets/{then['id']}").json(), then)


def test_grammars_keep_their_summaries_and_reports(http, recorded):
    for then in recorded["grammars"]:
        assert_holds(http.get(f"/v1/grammars/{then['id']}").json(), then)
        assert_holds(http.get(f"/v1/grammars/{then['id']}/report").json(), recorded["reports"][then["id"]])


@pytest.mark.parametrize("kind", KINDS)
def test_stored_grammars_answer_as_they_did(http, kind, folder, recorded):
    assert_answers_as_it_did(http, recorded["grammar_ids"][kind], kind, folder, recorded)


@pytest.mark.parametrize("kind", KINDS)
def test_exports_import_and_answer_as_they_did(http, kind, folder, recorded):
    imported = http.post("/v1/grammars", content=(folder / f"{kind}.json").read_bytes()).raise_for_status()
    assert_answers_as_it_did(http, imported.json()["id"], kind, folder, recorded)


def test_jobs_keep_their_results_in_every_format(http, recorded):
    formats = {"train": [], "classify": ["csv"], "parse": ["csv", "tps", "svg"], "detect": ["coco", "svg", "png"]}
    assert {job["kind"] for job in recorded["jobs"]} == set(formats)
    for then in recorded["jobs"]:
        assert_holds(http.get(then["urls"]["self"]).json(), then)
        for format in formats[then["kind"]]:
            assert http.get(then["urls"]["result"], params={"format": format}).raise_for_status().content


def test_a_job_that_was_waiting_runs_after_the_upgrade(upgraded, http, recorded):
    upgraded.run_jobs()
    results = http.get(f"/v1/jobs/{recorded['queued_job']}/result").raise_for_status().json()["results"]
    assert [result["label"] for result in results] == [curve["label"] for curve in recorded["curves"]["shape"]]
