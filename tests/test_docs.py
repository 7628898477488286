"""The README's walk and the manual's examples, run word for word against a live service."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from PIL import Image

from benchmarks.harness.deployments import environment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.fixture
def follow(server, tmp_path):
    """Runs a page's shell blocks, apart from those that install or start the service, and gives what they print."""
    (tmp_path / ".venv").symlink_to(sys.prefix)

    def run(page):
        blocks = re.findall(r"```sh\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
        script = "".join(block for block in blocks if not block.startswith("make ")).replace(
            "localhost:8000", server.url
        )
        variables = environment(url=server.url)
        variables["PATH"] = f"{Path(sys.executable).parent}:{variables['PATH']}"
        done = subprocess.run(
            ["bash", "-eo", "pipefail", "-c", script], cwd=tmp_path, env=variables, capture_output=True
        )
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run


def shapes_drawn(path):
    return len(ElementTree.parse(path).findall(".//{*}polygon"))


def test_the_readme_walks_from_an_upload_to_pictures(follow, tmp_path):
    assert re.search(r"oak-1\W+oak", follow("README.md"))
    assert shapes_drawn(tmp_path / "samples.svg") == 12
    assert shapes_drawn(tmp_path / "parses.svg") >= 4
    assert Image.open(tmp_path / "found.png").size == Image.open(tmp_path / "scene.jpg").size


@pytest.mark.parametrize("page", ["README.md", "docs/library.md", "docs/studies.md", "docs/neighbours.md"])
def test_the_python_examples_run(page, server, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    program = "".join(blocks).replace("http://127.0.0.1:8000", server.url)
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, env=environment(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert b"oak" in done.stdout


def test_the_worked_study_finds_that_the_kinds_differ(follow, tmp_path):
    assert re.search(r"label\s+3\s+0\.\d+\s+0\.001", follow("docs/studies.md"))
    assert shapes_drawn(tmp_path / "study/morphospace.svg") > 48


def test_the_hand_built_house_is_drawn(follow, tmp_path):
    follow("docs/grammars.md")
    assert shapes_drawn(tmp_path / "houses.svg") == 12


def test_training_takes_the_options_shown(follow, server):
    report = server.http.get(f"/v1/grammars/{follow('docs/training.md').strip()}/report").json()
    assert (report["options"]["structure"], report["options"]["sparsity"]) == ("several", 0.5)


def test_the_pump_example_prints_what_the_page_says(follow):
    assert f"`{follow('docs/sequences.md').strip()}`" in (ROOT / "docs/sequences.md").read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_files_exist(page):
    text = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    for path in re.findall(r"`((?:app|benchmarks|kernels|shapegram|tests|worker)/[\w/.]*)`", text):
        assert (ROOT / path).exists(), path
