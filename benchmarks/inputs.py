"""Generated inputs of any size for the interface benchmark. Nothing was tuned on them."""

import io
import json
import zipfile

import ezdxf
import numpy as np
import roifile
from PIL import Image, ImageDraw

from shapegram.examples.scenes import example_photograph
from shapegram.geometry.curve import Curve, as_pairs
from shapegram.io.writing import write_curves


def outlines(count, labels=2, points=100, seed=0):
    """Wavy rings. A label is a set of waves, which each of its curves varies."""
    waves = np.random.default_rng(labels).normal(size=(labels, 8, 2)) @ [1, 1j] / np.arange(5, 13)
    rng, circle = np.random.default_rng(seed), np.exp(2j * np.pi * np.arange(points) / points)
    harmonics = circle ** np.arange(2, 10)[:, None]
    radii = (np.exp(((waves[i % labels] + 0.02 * rng.normal(size=8)) @ harmonics).real / 2) for i in range(count))
    rings = (as_pairs(80 * radius * circle + 200 + 200j).round(3) for radius in radii)
    return [Curve(ring, name=f"ring{i}", label=f"kind{i % labels}") for i, ring in enumerate(rings)]


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members:
            archive.writestr(name, content)
    return buffer.getvalue()


def encoded(image, format):
    buffer = io.BytesIO()
    image.save(buffer, format)
    return buffer.getvalue()


def photograph(megapixels, seed=0):
    image = Image.open(io.BytesIO(example_photograph(seed)))
    scale = (megapixels * 1e6 / image.width / image.height) ** 0.5
    return encoded(image.resize((round(image.width * scale), round(image.height * scale))), "JPEG")


def snapshots(count):
    """One textured object, pasted at random places into different scenes."""
    rng = np.random.default_rng(0)
    patch = Image.fromarray(rng.integers(256, size=(12, 12), dtype=np.uint8)).resize((150, 150))
    scenes = [Image.open(io.BytesIO(photograph(0.08, seed))) for seed in range(count)]
    for scene in scenes:
        scene.paste(patch, (int(rng.integers(160)), int(rng.integers(90))))
    return [(f"{number}.jpg", encoded(scene, "JPEG")) for number, scene in enumerate(scenes)]


def as_json(curves):
    entries = [{"name": c.name, "label": c.label, "points": c.points.tolist()} for c in curves]
    return json.dumps({"curves": entries}).encode()


def _nts(curves):
    rows = (" ".join(map(str, curve.points.ravel().tolist())) for curve in curves)
    return "\n".join([f"1 {len(curves)} {curves[0].points.size} 0", *rows]).encode()


def _chain_codes(curves):
    side = len(curves[0].points) // 4
    steps = " ".join("0" * side + "2" * side + "4" * side + "6" * side)
    return "".join(f"{curve.name} 0 0 1 {side * side} {steps} -1\n" for curve in curves).encode()


def _geojson(curves):
    shapes = ({"type": "Polygon", "coordinates": [[*c.points.tolist(), c.points[0].tolist()]]} for c in curves)
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    return json.dumps({"type": "FeatureCollection", "features": features}).encode()


def _labelme(curves):
    shapes = [{"label": c.label, "points": c.points.tolist(), "shape_type": "polygon"} for c in curves]
    return json.dumps({"shapes": shapes, "imagePath": "rings.png"}).encode()


def _coco(curves):
    rings = (curve.points.ravel().tolist() for curve in curves)
    annotations = [{"id": i, "image_id": 0, "category_id": 0, "segmentation": [r]} for i, r in enumerate(rings)]
    tables = {"images": [{"id": 0, "file_name": "rings.png"}], "categories": [{"id": 0, "name": "ring"}]}
    return json.dumps(tables | {"annotations": annotations}).encode()


def _dxf(curves):
    drawing, text = ezdxf.new(), io.StringIO()
    for curve in curves:
        drawing.modelspace().add_lwpolyline(curve.points.tolist(), close=True)
    drawing.write(text)
    return text.getvalue().encode()


def _roi_set(curves):
    return zipped((f"{c.name}.roi", roifile.ImagejRoi.frompoints(c.points).tobytes()) for c in curves)


def _masks(curves):
    def mask(curve):
        image = Image.new("L", (400, 400))
        ImageDraw.Draw(image).polygon(curve.points.ravel().tolist(), fill=255)
        return encoded(image, "PNG")

    return zipped((f"{curve.label}/{curve.name}.png", mask(curve)) for curve in curves)


FILES = {
    "curves.json": as_json,
    **{f"curves.{kind}": lambda c, kind=kind: write_curves(c, kind).encode() for kind in ("csv", "tps", "svg")},
    "curves.nts": _nts,
    "curves.chc": _chain_codes,
    "curves.geojson": _geojson,
    "labelme.json": _labelme,
    "coco.json": _coco,
    "curves.dxf": _dxf,
    "RoiSet.zip": _roi_set,
    "masks.zip": _masks,
}
