"""Build the wheel, install it outside the checkout, and run the main job from it: `make wheel-check`."""

import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from benchmarks.harness.calls import example_curves, train
from benchmarks.harness.deployments import embedded

ROOT = Path(__file__).parent.parent


def install(folder):
    # From a copy, so that nothing left in build/ by an earlier version gets into the wheel.
    leftovers = shutil.ignore_patterns(".*", "build", "*.egg-info", "shapegram-data")
    source = shutil.copytree(ROOT, folder / "source", ignore=leftovers)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "-q", "--no-deps", "-w", folder, source], check=True)
    shutil.rmtree(source)
    venv.create(folder / "venv", with_pip=True)
    (wheel,) = folder.glob("*.whl")
    subprocess.run([folder / "venv/bin/pip", "install", "-q", "-c", ROOT / "constraints.txt", wheel], check=True)
    return folder / "venv/bin/shapegram"


def run_main_job(http):
    curves = example_curves(http)
    grammar = f"/v1/grammars/{train(http, curves)}"
    results = http.post(f"{grammar}/classify", json={"curves": curves}).json()["results"]
    assert [result["label"] for result in results] == [curve["label"] for curve in curves]
    http.post(f"{grammar}/parse?format=svg", json={"curves": curves[:1]}).raise_for_status()
    http.post(f"{grammar}/detect", files={"file": http.get("/v1/examples/photograph").content}).raise_for_status()
    http.post(
        "/v1/datasets", files={"file": ("a.svg", http.get(f"{grammar}/samples?format=svg").content)}
    ).raise_for_status()
    for page in ("/", "/docs", "/openapi.json"):
        http.get(page).raise_for_status()


def main():
    with tempfile.TemporaryDirectory() as folder:
        service = embedded(folder)
        service.program = install(Path(folder))
        with service:
            run_main_job(service.http)
    print("The installed wheel trains, classifies, parses, samples and detects.")


if __name__ == "__main__":
    main()
