"""What each client command does."""

import gc
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import typer

from shapegram.app.client import display
from shapegram.app.client.connection import Connection, Failure
from shapegram.app.client.uploads import packed

INTERRUPTED = 130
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
        connection = Connection(url, key)
        with connection.http:
            yield Actions(connection, as_json, output)
    except BrokenPipeError:
        raise
    except (Failure, OSError) as error:
        display.note(f"Error: {error}")
        raise typer.Exit(getattr(error, "exit_code", 1)) from None
    except KeyboardInterrupt:
        display.note("Canceled.")
        raise typer.Exit(INTERRUPTED) from None
    finally:
        gc.enable()


@dataclass(frozen=True)
class Actions:
    connection: Connection
    as_json: bool
    output: Destination | None

    def train(
        self, paths: list[Path], name: str, kind: str, backgrounds: list[Path], options: Settings, reading: Settings
    ) -> None:
        dataset = self._upload(paths, reading | {"name": name, "kind": kind})
        body = {option: _as_json(value) for option, value in options.items()} | {
            "dataset_id": dataset["id"],
            "name": name,
        }
        if backgrounds:
            body["background_dataset_id"] = self._upload(backgrounds, {"name": f"Not {name}", "kind": "images"})["id"]
        with display.progress_bar("Training") as watch:
            id = self.connection.run("grammars/train", watch, json=body)["result"]["grammar_id"]
        route = _route(id)
        if self.output:
            self._save(f"{route}/drawing" if self.output.format == "svg" else f"{route}/export", {})
        report = self._get(f"{route}/report")
        if self.as_json:
            _print_json(self._get(route) | {"grammar_id": id, "dataset": dataset, "report": report})
            return
        checked = report.get("cross_validation") or {}
        accuracy = {label: f"{share:.1%}" for label, share in checked.get("label_accuracy", {}).items()}
        if accuracy:
            rows = [(label, count, accuracy.get(label)) for label, count in dataset["labels"].items()]
            rows.append(("All", dataset["count"], f"{checked['accuracy']:.1%}"))
            display.table(["Label", "Examples", "Held-out accuracy"], rows, stderr=True)
        display.note(f"Trained on {dataset['count']:,} {'photographs' if kind == 'images' else 'outlines'}.")
        typer.echo(id)

    def classify(self, grammar: str, paths: list[Path], reading: Settings) -> None:
        answer = self._batch(f"{_route(grammar)}/classify", {}, data=reading, files=packed(paths))
        rows = (
            (result["name"], result["label"], f"{result['confidence']:.1%}", "unusual" if result["unusual"] else "")
            for result in answer["results"]
        )
        self._show(answer, ["Name", "Label", "Confidence", "Note"], rows)

    def parse(self, grammar: str, paths: list[Path], options: Settings, reading: Settings) -> None:
        answer = self._batch(f"{_route(grammar)}/parse", options, data=reading, files=packed(paths))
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
        route = f"{_route(grammar)}/samples"
        if self.output:
            self._save(route, options | {"format": self.output.format})
            if not self.as_json:
                return
        answer = self._get(route, params=options)
        self._show(
            answer, ["Name", "Label", "Points"], ((c["name"], c["label"], len(c["points"])) for c in answer["curves"])
        )
        if not self.as_json:
            display.note("Add --output samples.svg to see them, or --json for their points.")

    def detect(self, grammar: str, paths: list[Path], options: Settings) -> None:
        route = f"{_route(grammar)}/detect"
        if len(paths) == 1 and paths[0].is_file() and paths[0].suffix.lower() != ".zip":
            answer = self._batch(route, options, files=packed(paths))
            results = [answer | {"name": paths[0].name}]
        elif self.output and self.output.format in ("svg", "png"):
            raise typer.BadParameter("an overlay is of one photograph", param_hint="--output")
        else:
            self._get(_route(grammar))  # A mistyped id should not cost an upload.
            dataset = self._upload(paths, {"kind": "images"})
            try:
                answer = self._batch(route, options, json={"dataset_id": dataset["id"]}) | {
                    "skipped": dataset["skipped"]
                }
            finally:
                with suppress(Failure):
                    self.connection.request("DELETE", f"datasets/{dataset['id']}")
            results = answer["results"]
        rows = (row for result in results for row in _detection_rows(result))
        self._show(answer, ["Photograph", "Label", "Confidence", "Centre", "Size"], rows)

    def _get(self, route: str, **content: Any) -> dict[str, Any]:
        return self.connection.request("GET", route, **content).json()

    def _upload(self, paths: list[Path], fields: Settings) -> dict[str, Any]:
        with display.progress_bar("Reading the files"):
            dataset = self.connection.request("POST", "datasets", data=fields, files=packed(paths)).json()
        display.note_skipped(dataset["skipped"])
        return dataset

    def _batch(self, route: str, options: Settings, **content: Any) -> dict[str, Any]:
        with display.progress_bar("Reading the files") as watch:
            job = self.connection.run(route, watch, params=options, **content)
        display.note_skipped(job["result"].get("skipped", []))
        if self.output:
            self._save(f"jobs/{job['id']}/result", {"format": self.output.format})
        return job["result"]

    def _save(self, route: str, query: Settings) -> None:
        assert self.output
        self.output.path.write_bytes(self.connection.request("GET", route, params=query).content)
        display.note(f"Wrote {self.output.path}.")

    def _show(self, answer: dict[str, Any], headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        if self.as_json:
            _print_json(answer)
        elif not self.output:
            display.table(headings, rows)


def _route(grammar: str) -> str:
    return f"grammars/{quote(grammar, safe='')}"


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
