"""Functions of vision/ that are imported on first use."""

import importlib
from typing import Any


def _late(module: str, name: str) -> Any:
    return lambda *args: getattr(importlib.import_module(f"vision.{module}"), name)(*args)


as_coco = _late("detection.coco", "as_coco")
detect = _late("detection.detect", "detect")
calibrate = _late("detection.calibration", "calibrate")
overlay_png = _late("drawing.overlays", "overlay_png")
overlay_svg = _late("drawing.overlays", "overlay_svg")
aspect_graph = _late("drawing.aspects", "aspect_graph")
