"""The client's commands and their options. The work is imported on use, so that --help stays quick."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shapegram.errors import InputError
from shapegram.io.answers import CURVE_FORMATS, FORMATS
from shapegram.io.paths import format_of

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from shapegram.app.commands.actions import Actions, Specimens


Url = Annotated[str, typer.Option(envvar="SHAPEGRAM_URL", help="The service's address.")]
Key = Annotated[str | None, typer.Option(envvar="SHAPEGRAM_API_KEY", help="The API key, if it wants one.")]
Json = Annotated[bool, typer.Option("--json", help="Print the service's JSON, for programs.")]
Grammar = Annotated[str, typer.Argument(help="A grammar's id, as `train` prints it.")]
Paths = Annotated[list[Path], typer.Argument(exists=True, help="Files, folders or zips. A folder's name is a label.")]
PathsUnlessDataset = Annotated[
    list[Path] | None, typer.Argument(exists=True, help="Files, folders or zips. A folder's name is a label.")
]
DatasetOption = Annotated[str | None, typer.Option("--dataset", help="A dataset's id, in place of files.")]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="KEY=VALUE",
        help="Only a dataset's curves with this label, group or data, such as site=north or 'age={\"min\": 2}'. "
        "Repeat a key for any of its values.",
    ),
]
Options = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Any other option of the route. Repeatable.")
]
Reading = Annotated[
    list[str] | None,
    typer.Option("--read", metavar="NAME=VALUE", help="How to read the files, such as layout=xxyy. Repeatable."),
]
Output = Annotated[
    Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write a file, in the format of its extension.")
]
LOCAL = "http://127.0.0.1:8000"
# Settings are passed to the library as keywords, beside these.
LIBRARY_ARGUMENTS = {"backgrounds", "examples", "labels", "progress", "self", "source", "where"}


def register(cli: typer.Typer) -> None:
    for command in (train, classify, parse, sample, detect, neighbours):
        cli.command(rich_help_panel="Client")(command)


def train(
    paths: PathsUnlessDataset = None,
    dataset: DatasetOption = None,
    where: Where = None,
    name: Annotated[str | None, typer.Option(help="What to call the dataset and the grammar.")] = None,
    photographs: Annotated[bool, typer.Option("--photographs", help="Learn a keypoint grammar from them.")] = False,
    background: Annotated[
        list[Path] | None, typer.Option(exists=True, help="Photographs without the object. Repeatable.")
    ] = None,
    search: Annotated[bool, typer.Option("--search", help="Learn the grammar's structure too.")] = False,
    options: Options = None,
    reading: Reading = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", dir_okay=False, help="Export the grammar (.json) or draw it (.svg)."),
    ] = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Train a grammar, and print its id."""
    chosen = options_in(options) | ({"structure": "search"} if search else {})
    with connected(url, key, as_json, output, ("json", "svg")) as actions:
        kind = "images" if photographs else "curves"
        actions.train(specimens_in(paths, reading, dataset, where), name, kind, background or [], chosen)


def classify(
    grammar: Grammar,
    paths: PathsUnlessDataset = None,
    dataset: DatasetOption = None,
    where: Where = None,
    reading: Reading = None,
    output: Output = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Label outlines, or photographs with a keypoint grammar. Writes .csv or .json."""
    with connected(url, key, as_json, output, FORMATS["classify"]) as actions:
        actions.classify(grammar, specimens_in(paths, reading, dataset, where))


def parse(
    grammar: Grammar,
    paths: PathsUnlessDataset = None,
    dataset: DatasetOption = None,
    where: Where = None,
    options: Options = None,
    reading: Reading = None,
    output: Output = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Find outlines' parts, corresponding points and landmarks. Writes .csv, .parts.csv, .tps, .svg or .json."""
    with connected(url, key, as_json, output, FORMATS["parse"]) as actions:
        actions.parse(grammar, specimens_in(paths, reading, dataset, where), options_in(options))


def sample(
    grammar: Grammar,
    count: Annotated[int, typer.Option("--count", "-n", help="How many shapes.")] = 12,
    label: Annotated[str | None, typer.Option(help="Draw this label only.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same shapes.")] = None,
    output: Output = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Draw new shapes from a grammar. Writes .csv, .tps, .svg or .json."""
    with connected(url, key, as_json, output, CURVE_FORMATS) as actions:
        actions.sample(grammar, _given(count=count, label=label, seed=seed))


def detect(
    grammar: Grammar,
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Photographs, or folders or zips of them.")],
    min_confidence: Annotated[float | None, typer.Option(help="Leave out what is less sure.")] = None,
    max_rotation: Annotated[float | None, typer.Option(help="Degrees from upright. 180 means any.")] = None,
    options: Options = None,
    output: Output = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Find a grammar's shapes in photographs. Writes .json or .coco.json, or for one photograph .svg or .png."""
    chosen = options_in(options) | _given(min_confidence=min_confidence, max_rotation=max_rotation)
    with connected(url, key, as_json, output, FORMATS["detect"]) as actions:
        actions.detect(grammar, paths, chosen)


def neighbours(
    searched: Annotated[str, typer.Argument(metavar="DATASET", help="The id of the dataset to search.")],
    paths: PathsUnlessDataset = None,
    dataset: DatasetOption = None,
    where: Where = None,
    count: Annotated[int, typer.Option("--count", "-n", help="How many neighbours for each.")] = 10,
    reading: Reading = None,
    output: Output = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Find a dataset's curves that are most like these outlines, or like each of its own. Writes .csv or .json."""
    with connected(url, key, as_json, output, FORMATS["neighbours"]) as actions:
        actions.neighbours(
            searched, specimens_in(paths, reading, dataset if paths or dataset else searched, where), count
        )


def connected(
    url: str, key: str | None, as_json: bool = False, output: Path | None = None, formats: tuple[str, ...] = ()
) -> "AbstractContextManager[Actions]":
    from shapegram.app.commands.actions import Destination, client

    if output is None:
        return client(url, key, as_json, None)
    try:
        format = format_of(output, formats)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--output") from None
    if not output.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {output.parent}", param_hint="--output")
    return client(url, key, as_json, Destination(output, format))


def options_in(settings: list[str] | None) -> dict[str, str]:
    pairs = dict(pairs_in(settings))
    if taken := LIBRARY_ARGUMENTS & pairs.keys():
        raise typer.BadParameter(f"there is no option {taken.pop()!r}")
    return pairs


def conditions_of(settings: list[str] | None) -> dict[str, Any] | None:
    """A value is text, unless it is a JSON object or list. No value asks for the curves that have none."""
    conditions: dict[str, Any] = {}
    for key, value in pairs_in(settings):
        try:
            condition = json.loads(value) if value.startswith(("{", "[")) else [value or None]
        except ValueError as error:
            raise typer.BadParameter(f"{value!r} is not JSON ({error})", param_hint="--where") from None
        if key in conditions:
            if not (isinstance(condition, list) and isinstance(conditions[key], list)):
                raise typer.BadParameter(f"only plain values of {key!r} can be repeated", param_hint="--where")
            condition = conditions[key] + condition
        conditions[key] = condition
    return conditions or None


def specimens_in(
    paths: list[Path] | None, reading: list[str] | None, dataset: str | None, where: list[str] | None
) -> "Specimens":
    from shapegram.app.commands.actions import Specimens

    if bool(paths) == bool(dataset):
        raise typer.BadParameter("give either files or --dataset")
    if dataset and reading:
        raise typer.BadParameter("a dataset's files have been read already", param_hint="--read")
    return Specimens(paths or [], options_in(reading), dataset, conditions_of(where))


def pairs_in(settings: list[str] | None) -> list[tuple[str, str]]:
    if wrong := [setting for setting in settings or [] if "=" not in setting]:
        raise typer.BadParameter(f"{wrong[0]!r} is not NAME=VALUE")
    return [setting.partition("=")[::2] for setting in settings or []]


def _given(**values: object) -> dict[str, str]:
    return {name: str(value) for name, value in values.items() if value is not None}
