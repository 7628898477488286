"""What the interface benchmark times: each feature as a library call, a request and a command."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import orjson

from benchmarks import inputs
from benchmarks.sparse import levels
from shapegram.drawing.overlays import overlay_png
from shapegram.drawing.parses import parse_sheet
from shapegram.drawing.sheets import sample_sheet
from shapegram.examples.leaves import example_curves
from shapegram.grammar.strings import parse_sequence
from shapegram.io.images import ImageFile
from shapegram.io.reading import read_curves
from shapegram.io.source import ReadOptions
from shapegram.io.writing import write_curves
from shapegram.models.training import train

TRAINING_OPTIONS = [
    *({"structure": name} for name in ("several", "all", "natural", "optimal", "search")),
    *({"midpoint_family": name} for name in ("watson", "parzen")),
    *({name: 3} for name in ("midpoints", "copies", "components")),
    {"structure": "all", "sparsity": 0.5},
    {"sampling": "optimal"},
    {"resolution": 2000},
    {"banded": False},
]


@dataclass
class Case:
    """`work` is the library call. `command` is the client's arguments, in which a (name, bytes) pair is a file."""

    name: str
    work: Callable[[], object]
    route: str
    request: dict = field(default_factory=dict)
    method: str = "POST"
    at_once: bool = True
    as_job: bool = False
    command: list | None = None


def stored(http, route, body):
    return http.post(f"/v1/{route}", content=body).raise_for_status().json()["id"]


def served(http, model):
    return stored(http, "grammars", orjson.dumps(model.to_document()))


def uploads(http, sizes):
    for name, write in inputs.FILES.items():
        for count in sizes:
            file = name, write(inputs.outlines(count // 10 if name == "masks.zip" and count > 10 else count))
            work = partial(read_curves, [file], ReadOptions())
            yield Case(f"upload {name}, {len(file[1]) / 1e6:.2f} MB", work, "datasets", {"files": {"file": file}})


def training(http, sizes):
    shapes = [(sizes[0], 2, 100), (sizes[1], 2, 100), (sizes[1] // 5, sizes[1] // 20, 100), (10, 2, 50_000)]
    for (count, labels, points), options in [
        *((s, {}) for s in shapes),
        *(((40, 2, 100), o) for o in TRAINING_OPTIONS),
    ]:
        curves = inputs.outlines(count, labels, points)
        body = inputs.as_json(curves)
        yield Case(
            f"train {count:,} × {points:,} points, {labels} labels {options or ''}",
            partial(train, curves, **options),
            "grammars/train",
            {"json": {"dataset_id": stored(http, "datasets", body), **options}},
            at_once=False,
            as_job=True,
            command=None if options else ["train", ("curves.json", body)],
        )


def inference(http, sizes):
    for labels in 2, sizes[1] // 20:
        model = train(inputs.outlines(max(4 * labels, 40), labels))
        id = served(http, model)
        for count, points in (10, 20), (200, 100), (sizes[1], 100), (10, 50_000):
            curves = inputs.outlines(count, labels, points, seed=1)
            body = inputs.as_json(curves)
            for verb in "classify", "parse":
                yield Case(
                    f"{verb} {count:,} × {points:,} points, {labels} labels",
                    partial(getattr(model, verb), curves),
                    f"grammars/{id}/{verb}",
                    {"content": body},
                    at_once=count <= 200,
                    as_job=True,
                    command=[verb, id, ("curves.json", body), "--json"],
                )
        route = f"grammars/{id}/export"
        yield Case(f"export, {labels} labels", lambda m=model: orjson.dumps(m.to_document()), route, method="GET")
    request = {"content": inputs.as_json(curves[:1]), "params": {"resolution": 50_000}}
    work = partial(model.parse, curves[:1], resolution=50_000)
    yield Case("parse 50,000 points in full detail", work, f"grammars/{id}/parse", request, as_job=True)


def drawings(http, sizes):
    model = train(inputs.outlines(40))
    id = served(http, model)
    for count in sizes[0], sizes[1] // 10:
        for format, write in ("json", list), ("svg", sample_sheet):
            yield Case(
                f"{count:,} samples as {format}",
                lambda write=write, count=count: write(model.sample(count)),
                f"grammars/{id}/samples",
                {"params": {"count": count, "format": format}},
                "GET",
                command=["sample", id, "-n", str(count), "-o", (f"samples.{format}", b"")],
            )
    few = inputs.outlines(10, seed=1)
    request = {"content": inputs.as_json(few), "params": {"format": "svg"}}
    yield Case("10 parses as svg", lambda: parse_sheet(few, model.parse(few)), f"grammars/{id}/parse", request)
    for count in sizes:
        curves = inputs.outlines(count)
        route = f"datasets/{stored(http, 'datasets', inputs.as_json(curves))}/curves"
        for format in "csv", "tps", "svg":
            work = partial(write_curves, curves, format)
            yield Case(f"{count:,} curves as {format}", work, route, {"params": {"format": format}}, "GET")


def detection(http, sizes):
    pictures = inputs.snapshots(30)
    learn = partial(train, [content for _, content in pictures], kind="images")
    form = {"files": {"file": ("pictures.zip", inputs.zipped(pictures))}, "data": {"kind": "images"}}
    request = {"json": {"dataset_id": http.post("/v1/datasets", **form).raise_for_status().json()["id"]}}
    yield Case("train keypoints on 30 photographs", learn, "grammars/train", request, at_once=False, as_job=True)
    shapes = train(example_curves()[:12])
    for kind, model, options, megapixels in [
        *(
            (kind, model, {}, size)
            for kind, model in [("outline", shapes), ("keypoint", learn())]
            for size in (0.1, 24)
        ),
        ("outline", shapes, {"max_rotation": 180}, 0.3),
        ("outline", shapes, {"method": "exact"}, 0.1),
    ]:
        id, file = served(http, model), ("scene.jpg", inputs.photograph(megapixels))
        yield Case(
            f"detect, {kind} grammar, {megapixels} megapixels {options or ''}",
            partial(model.detect, file[1], **options),
            f"grammars/{id}/detect",
            {"files": {"file": file}, "params": options},
            at_once="method" not in options,
            as_job=True,
            command=None if options else ["detect", id, file],
        )
    request = {"files": {"file": file}, "params": {"format": "png"}}

    def overlay():
        return overlay_png(ImageFile(file[0], None, file[1]), shapes.detect(file[1]))

    yield Case("detect, with a PNG overlay", overlay, f"grammars/{id}/detect", request)


def sequences(http, sizes):
    for count in sizes[0] * 100, sizes[1] * 20:
        request = levels(count, 8)
        body = {"content": request.model_dump_json()}
        yield Case(f"parse {count:,} tokens", partial(parse_sequence, request), "sequences/parse", body, as_job=True)


GROUPS = {group.__name__: group for group in (uploads, training, inference, drawings, detection, sequences)}
