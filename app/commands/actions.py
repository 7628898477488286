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
from shapegram.errors import ServiceUnavailableError, ShapegramError, SkippedWarning
from shapegram.io.paths import is_lone_file

FAILED, UNAVAILABLE, INTERRUPTED = 1, 3, 130
Settings = dict[str, str]


@dataclass(frozen=True)
class Destination:
    path: Path
    format: str


@contextmanager
def client(url: str, key: str | None, as_json: bool, output: Destination | None) -> Iterator["Actions"]:
    """Turns whatever goes wrong inside into a line of text and an exit code."""
    gc.disable()  # A large answer is millions of objects without cycles, which collections would only walk.
    try:
        with Client(url, key) as service, warnings.catch_warnings(action="ignore", category=SkippedWarning):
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

    def train(
        self, paths: list[Path], name: str, kind: str, backgrounds: list[Path], options: Settings, reading: Settings
    ) -> None:
        dataset = self._upload(paths, name, kind, reading)
        empty = self._upload(backgrounds, f"Not {name}", "images", {}) if backgrounds else None
        chosen: dict[str, Any] = {option: _as_json(value) for option, value in options.items()} | {"name": name}
        with display.progress_bar("Training") as watch:
            model = self.service.train(dataset, backgrounds=empty, progress=watch, **chosen)
        if self.output:
            self._save(f"{model.route}/{'drawing' if self.output.format == 'svg' else 'export'}", {})
        if self.as_json:
            _print_json(model.summary() | {"grammar_id": model.id, "dataset": dataset, "report": model.report})
            return
        checked = model.report.get("cross_validation") or {}
        accuracy = {label: f"{share:.1%}" for label, share in checked.get("label_accuracy", {}).items()}
        if accuracy:
            rows = [(label, count, accuracy.get(label)) for label, count in dataset["labels"].items()]
            rows.append(("All", dataset["count"], f"{checked['accuracy']:.1%}"))
            display.table(["Label", "Examples", "Held-out accuracy"], rows, stderr=True)
        display.note(f"Trained on {dataset['count']:,} {'photographs' if kind == 'images' else 'outlines'}.")
        typer.echo(model.id)

    def classify(self, grammar: str, paths: list[Path], reading: Settings) -> None:
        answer = self._batch(grammar, "classify", paths, {}, reading)
        rows = (
            (result["name"], result["label"], f"{result['confidence']:.1%}", "unusual" if result["unusual"] else "")
            for result in answer["results"]
        )
        self._show(answer, ["Name", "Label", "Confidence", "Note"], rows)

    def parse(self, grammar: str, paths: list[Path], options: Settings, reading: Settings) -> None:
        answer = self._batch(grammar, "parse", paths, options, reading)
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
        answer = self._batch(grammar, "detect", paths[0] if lone else paths, options, {})
        rows = (row for result in answer.get("results", [answer]) for row in _detection_rows(result))
        self._show(answer, ["Photograph", "Label", "Confidence", "Centre", "Size"], rows)

    def _upload(self, paths: list[Path], name: str, kind: str, reading: Settings) -> RemoteDataset:
        with display.progress_bar("Reading the files"):
            dataset = self.service.upload(paths, **reading | {"name": name, "kind": kind})
        display.note_skipped(dataset["skipped"])
        return dataset

    def _batch(
        self, grammar: str, verb: str, paths: Path | list[Path], options: Settings, reading: Settings
    ) -> dict[str, Any]:
        with display.progress_bar("Reading the files") as watch:
            job = self.service.model(grammar).job(verb, paths, options, reading, watch)
        display.note_skipped(job["result"].get("skipped", []))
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
