import functools

import numpy as np
import pytest
from PIL import Image

import shapegram
from tests.library.detection.keypoints.scenes import backgrounds, photographs


@pytest.fixture(scope="package")
def model():
    return shapegram.train(shapegram.example_curves(4))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder: leaves/LABEL/N.txt, garden.jpg, a mask with its outline, and photographs in two folders."""
    monkeypatch.chdir(tmp_path)
    for curve in shapegram.example_curves(4):
        (tmp_path / "leaves" / curve.label).mkdir(parents=True, exist_ok=True)
        np.savetxt(f"leaves/{curve.label}/{curve.name[-1]}.txt", curve.points, "%.2f")
    (tmp_path / "garden.jpg").write_bytes(shapegram.example_photograph(1))
    Image.fromarray(np.pad(np.tri(40, dtype=np.uint8) * 255, 10)).save("mask.png")
    shapegram.Curves([shapegram.Curve([[10, 10], [10, 49], [49, 49]], picture="mask.png")]).save("drawn-on-mask.json")
    for name, images in pictures().items():
        (tmp_path / name).mkdir()
        for image in images:
            (tmp_path / name / image.name).write_bytes(image.content)
    return tmp_path


@functools.cache
def pictures():
    return {"emblems": photographs(1, 12), "empty": backgrounds()}


@pytest.fixture(scope="package")
def client(server):
    with shapegram.Client(server.url) as client:
        yield client


@pytest.fixture(scope="package")
def remote(client, model):
    return client.load(model.to_document())
