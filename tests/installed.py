"""Install the project as its users do, and run the main job outside the checkout: `make install-check`.

It is installed from a wheel and from a git URL, the second on the oldest Python 3.11 that the machine has.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks.harness.calls import example_curves, train
from benchmarks.harness.deployments import embedded

ROOT = Path(__file__).parent.parent
LIBRARY_JOB = """
import shapegram
curves = shapegram.example_curves(3)
model = shapegram.ShapeClassifier().fit(curves).model_
model.save("leaves.json")
for each in shapegram.load("leaves.json"), shapegram.Client(URL).load("leaves.json"):
    assert [result["label"] for result in each.parse(curves)] == [curve.label for curve in curves]
    assert len(each.detect(shapegram.example_photograph())["predictions"]) == 2
"""


def run(*command, **how):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **how).stdout


def oldest_python():
    """Debian 12's own is 3.11.2."""
    found = [sys.executable, *filter(None, [shutil.which("python3.11", path=os.defpath)])]
    return min(found, key=lambda python: int(run(python, "-c", "import sys; print(sys.hexversion)")))


def committed_copy(folder):
    """A repository of the working tree, without what earlier builds left in it."""
    leftovers = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "shapegram-data", "data")
    source = shutil.copytree(ROOT, folder / "source", symlinks=True, ignore=leftovers)
    git = "git", "-c", "user.name=check", "-c", "user.email=check@example.com", "-c", "init.defaultBranch=main"
    for command in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Check"]:
        run(*git, *command, cwd=source)
    return source


def wheel_of(source):
    run(sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", source.parent, source)
    (wheel,) = source.parent.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"shapegram"}
    assert "shapegram/py.typed" in names
    return wheel


def run_service_job(http):
    curves = example_curves(http)
    grammar = f"/v1/grammars/{train(http, curves)}"
    results = http.post(f"{grammar}/classify", json={"curves": curves}).json()["results"]
    assert [result["label"] for result in results] == [curve["label"] for curve in curves]
    http.post(f"{grammar}/parse?format=svg", json={"curves": curves[:1]}).raise_for_status()
    samples = http.get(f"{grammar}/samples?format=svg").content
    http.post("/v1/datasets", files={"file": ("a.svg", samples)}).raise_for_status()
    for page in ("/", "/static/main.js", "/docs", "/openapi.json"):
        http.get(page).raise_for_status()


def check(python, requirement, folder):
    run(python, "-m", "venv", folder / "venv")
    programs = folder / "venv/bin"
    run(programs / "pip", "install", "-q", "--disable-pip-version-check", "-c", ROOT / "constraints.txt", requirement)
    service = embedded(folder)
    service.program = programs / "shapegram"
    with service:
        run_service_job(service.http)
        run(programs / "python", "-I", "-c", f"URL = {service.url!r}{LIBRARY_JOB}", cwd=folder)
    print(f"The service and the library work from {folder.name}, on {run(python, '--version').strip()}.", flush=True)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        source = committed_copy(folder)
        check(oldest_python(), f"git+{source.as_uri()}", folder / "git")
        check(sys.executable, wheel_of(source), folder / "wheel")


if __name__ == "__main__":
    main()
