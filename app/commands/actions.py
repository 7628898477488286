"""What each client command does."""

import gc
import json
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import typer

from shapegram.app.commands import display
from shapegram.client.remote import Client, RemoteDataset
from shapegram.errors import AssumptionWarning, ServiceUnavailableError, ShapegramError, SkippedWarning
from shapegram.io.paths import is_lone_file

FAILED, UNAVAILABLE, INTERRUPTED = 1, 3, 130
CURVE_HEADINGS = "Id", "Name", "Label", "Group", "Points", "Data"
Settings = dict[str, str]


@dataclass(frozen=True)
class Destination:
    path: Path
    format: str


@dataclass(frozen=True)
class Specimens:
    """What a command works on: files, or else a stored dataset."""

    paths: list[Path]
    reading: Settings
    dataset_id: str | None = None
    where: dict[str, Any] | None = None


@contextmanager
def client(url: str, key: str | None, as_json: bool, output: Destination | None) -> Iterator["Actions"]:
    """Turns whatever goes wrong inside into a line of text and an exit code."""
    gc.disable()  # A large answer is millions of objects without cycles, which collections would only walk.
    try:
        with Client(url, key) as service, warnings.catch_warnings(action="ignore", category=SkippedWarning):
            warnings.simplefilter("ignore", AssumptionWarning)  # Both kinds are shown in full, as notes.
            yield Actions(service, as_json, output)
    except BrokenPipeError:
        raise
    except (ShapegramError, OSError) as error:
        display.note(f"Error: {error}")
        raise typer.Exit(UNAVAILABLE if isinstance(error, ServiceUnavailableError) else FAILED) from None
    except KeyboardInterrupt:
        display.note("Canceled.")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        gc.enable()


@dataclass(frozen=True)
class Actions:
    service: Client
    as_json: bool
    output: Destination | None

    def train(self, given: Specimens, name: str | None, kind: str, backgrounds: list[Path], options: Settings) -> None:
        if given.dataset_id:
            dataset = self.service.dataset(given.dataset_id)
        else:
            dataset = self.upload(given.paths, name, kind, given.reading)
        empty = self.upload(backgrounds, f"Not {name or dataset['name']}", "images", {}) if backgrounds else None
        chosen: dict[str, Any] = {option: _as_json(value) for option, value in options.items()} | {"name": name}
        with display.progress_bar("Training") as watch:
            model = self.service.train(dataset, backgrounds=empty, where=given.where, progress=watch, **chosen)
        if self.output:
            self._save(f"{model.route}/{'drawing' if self.output.format == 'svg' else 'export'}", {})
        if self.as_json:
            _print_json(model.summary() | {"grammar_id": model.id, "dataset": dataset, "report": model.report})
            return
        used = model.summary()["trained_on"]
        checked = model.report.get("cross_validation") or {}
        accuracy = {label: f"{share:.1%}" for label, share in checked.get("label_accuracy", {}).items()}
        if accuracy:
            rows = [(label, count, accuracy.get(label)) for label, count in used["labels"].items()]
            rows.append(("All", used["count"], f"{checked['accuracy']:.1%}"))
            display.table(["Label", "Examples", "Held-out accuracy"], rows, stderr=True)
        if "interval" in checked:
            low, high = checked["interval"]
            display.note(f"The 95% interval is {low:.1%} to {high:.1%}, and chance is {checked['chance']:.1%}.")
        for warning in model.report.get("warnings", []):
            display.note(f"Warning: {warning['reason']}.")
        things = "photographs" if dataset["kind"] == "images" else "outlines"
        display.note(f"Trained on {used['count']:,} {things} of {dataset['id']}.")
        typer.echo(model.id)

    def classify(self, grammar: str, given: Specimens) -> None:
        answer = self._batch(grammar, "classify", self._items(given), {}, given)
        rows = (
            (result["name"], result["label"], f"{result['confidence']:.1%}", "unusual" if result["unusual"] else "")
            for result in answer["results"]
        )
        self._show(answer, ["Name", "Label", "Confidence", "Note"], rows)

    def parse(self, grammar: str, given: Specimens, options: Settings) -> None:
        answer = self._batch(grammar, "parse", self._items(given), options, given)
        rows = (
            (
                result["name"],
                result["label"],
                f"{result['log_likelihood']:.1f}",
                ", ".join(f"{name} ({x:.5g}, {y:.5g})" for name, (x, y) in result["landmarks"].items()),
            )
            for result in answer["results"]
        )
        self._show(answer, ["Name", "Label", "Log-likelihood", "Landmarks"], rows)

    def sample(self, grammar: str, options: Settings) -> None:
        route = f"{self.service.model(grammar).route}/samples"
        if self.output:
            self._save(route, options | {"format": self.output.format})
            if not self.as_json:
                return
        answer = self.service.request("GET", route, params=options)
        self._show(
            answer, ["Name", "Label", "Points"], ((c["name"], c["label"], len(c["points"])) for c in answer["curves"])
        )
        if not self.as_json:
            display.note("Add --output samples.svg to see them, or --json for their points.")

    def detect(self, grammar: str, paths: list[Path], options: Settings) -> None:
        lone = len(paths) == 1 and is_lone_file(paths[0])
        if not lone and self.output and self.output.format in ("svg", "png"):
            raise typer.BadParameter("an overlay is of one photograph", param_hint="--output")
        answer = self._batch(grammar, "detect", paths[0] if lone else paths, options, Specimens(paths, {}))
        rows = (row for result in answer.get("results", [answer]) for row in _detection_rows(result))
        self._show(answer, ["Photograph", "Label", "Confidence", "Centre", "Size"], rows)

    def neighbours(self, dataset_id: str, given: Specimens, count: int) -> None:
        with display.progress_bar("Reading the files") as watch:
            found = self.service.dataset(dataset_id).neighbours(
                self._items(given), count=count, where=given.where, reading=given.reading, progress=watch
            )
        answer = {"results": found, **found.notes}
        display.note_files(answer)
        if self.output:
            found.save(self.output.path)
            display.note(f"Wrote {self.output.path}.")
        rows = (
            (result["name"] or result["id"], near["name"], near["id"], near["label"], f"{near['distance']:.3f}")
            for result in found
            for near in result["neighbours"]
        )
        self._show(answer, ["Name", "Neighbour", "Id", "Label", "Distance"], rows)

    def upload(self, paths: list[Path], name: str | None, kind: str, reading: Settings) -> RemoteDataset:
        with display.progress_bar("Reading the files"):
            dataset = self.service.upload(paths, **reading | {"name": name or paths[0].resolve().name, "kind": kind})
        display.note_files(dataset)
        return dataset

    def create_dataset(self, paths: list[Path], name: str | None, kind: str, reading: Settings) -> None:
        dataset = self.upload(paths, name, kind, reading)
        self._say(dataset, dataset["id"])

    def list_all(self, things: str, counted: str) -> None:
        items: list[dict[str, Any]] = []
        while page := self.service.request("GET", things, params={"limit": 1000, "offset": len(items)})["items"]:
            items += page
        rows = ((item["id"], item["name"], item["kind"], item[counted]) for item in items)
        self._show(
            {"items": items, "total": len(items)}, ["Id", "Name", "Kind", counted.capitalize().replace("_", " ")], rows
        )

    def list_curves(self, dataset_id: str, where: dict[str, Any] | None) -> None:
        dataset = self.service.dataset(dataset_id)
        if self.output:
            dataset.save(self.output.path, where)
            display.note(f"Wrote {self.output.path}.")
            if not self.as_json:
                return
        query = {"where": json.dumps(where)} if where else {}
        answer = self.service.request("GET", f"datasets/{dataset['id']}/curves", params=query)
        self._show(answer, CURVE_HEADINGS, map(_curve_row, answer["curves"]))

    def add_curves(self, dataset_id: str, paths: list[Path], reading: Settings) -> None:
        with display.progress_bar("Reading the files"):
            answer = self.service.dataset(dataset_id).add(paths, **reading)
        display.note_files(answer)
        display.note(f"Added {len(answer['added']):,} and changed {len(answer['changed']):,}, of {answer['count']:,}.")
        self._say(answer, *answer["added"], *answer["changed"])

    def change_curve(self, dataset_id: str, curve_id: str, settings: Settings) -> None:
        fields = {name: _as_field(name, value) for name, value in settings.items()}
        curve = self.service.dataset(dataset_id).change(curve_id, **fields)
        changed = curve.to_json() | {"points": curve.points.tolist()}
        self._show(changed, CURVE_HEADINGS, [_curve_row(changed)])

    def _items(self, given: Specimens) -> RemoteDataset | list[Path]:
        return self.service.dataset(given.dataset_id) if given.dataset_id else given.paths

    def _batch(self, grammar: str, verb: str, items: object, options: Settings, given: Specimens) -> dict[str, Any]:
        with display.progress_bar("Reading the files") as watch:
            job = self.service.model(grammar).job(verb, items, options, given.reading, watch, given.where)
        display.note_files(job["result"])
        if self.output:
            self._save(f"jobs/{job['id']}/result", {"format": self.output.format})
        return job["result"]

    def _save(self, route: str, query: Settings) -> None:
        assert self.output
        self.service.download(route, self.output.path, **query)
        display.note(f"Wrote {self.output.path}.")

    def _show(self, answer: dict[str, Any], headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if self.as_json:
            _print_json(answer)
        elif not self.output:
            display.table(headings, rows)

    def _say(self, answer: dict[str, Any], *ids: str) -> None:
        if self.as_json:
            _print_json(answer)
        elif ids:
            typer.echo("\n".join(ids))


def _as_field(name: str, value: str) -> Any:
    """Nothing clears a field. A label such as 1.10 stays the text that it is."""
    if not value:
        return None
    return value if name in ("name", "label", "group") else _as_json(value)


def _curve_row(curve: dict[str, Any]) -> Sequence[object]:
    data = ", ".join(f"{key}={value}" for key, value in curve["data"].items())
    return curve["id"], curve["name"], curve["label"], curve["group"], len(curve["points"]), data


def _as_json(value: str) -> Any:
    """A number, a list or a truth value as such, and anything else as text."""
    try:
        return json.loads(value)
    except ValueError:
        return value


def _print_json(answer: dict[str, Any]) -> None:
    typer.echo(json.dumps(answer).encode())


def _detection_rows(result: dict[str, Any]) -> list[Sequence[object]]:
    return [
        (
            result["name"],
            p["class"],
            f"{p['confidence']:.1%}",
            f"{p['x']:.0f}, {p['y']:.0f}",
            f"{p['width']:.0f} × {p['height']:.0f}",
        )
        for p in result["predictions"]
    ] or [(result["name"], "nothing found")]
