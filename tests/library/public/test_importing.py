"""The library is a good guest in someone else's process."""

import subprocess
import sys
from pathlib import Path

import shapegram
from benchmarks.harness.deployments import environment


def run(program, **variables):
    done = subprocess.run(
        [sys.executable, "-c", program], env=environment() | variables, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_importing_loads_nothing_slow():
    slow = {"cv2", "httpx", "numba", "numpy", "pydantic", "scipy", "sklearn"}
    assert run(f"import sys, shapegram; print({slow} & set(sys.modules))") == "set()"


def test_a_whole_job_needs_no_server_and_changes_nothing_global():
    program = """
import gc, logging, os, signal, sys, warnings
import cv2, numba, numpy, PIL.Image, scipy.linalg, sklearn, threadpoolctl

def state():
    return (
        dict(os.environ), numba.config.CACHE_DIR, cv2.getNumThreads(), PIL.Image.MAX_IMAGE_PIXELS, numpy.geterr(),
        numpy.random.get_state()[1].tolist(), logging.root.handlers[:], logging.root.level, gc.get_threshold(),
        signal.getsignal(signal.SIGINT), sys.getswitchinterval(),
        {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()},
    )

before = state()
import shapegram
for name in shapegram.__all__:
    getattr(shapegram, name)
model = shapegram.train(shapegram.example_curves(2))
model.parse(model.sample(2)), model.detect(shapegram.example_photograph())
assert state() == before
print({"alembic", "celery", "fastapi", "sqlalchemy", "starlette"} & set(sys.modules))
"""
    assert run(program) == "set()"


def test_kernels_are_cached_where_numba_is_told(tmp_path):
    run("import shapegram; shapegram.example_curves(1)", NUMBA_CACHE_DIR=str(tmp_path))
    assert list(tmp_path.rglob("*.nbi"))


def test_the_package_says_that_it_is_typed():
    assert Path(shapegram.__file__).with_name("py.typed").exists()
