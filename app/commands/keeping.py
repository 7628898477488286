"""The commands that list and correct what a service keeps: `shapegram datasets` and `shapegram grammars`."""

from pathlib import Path
from typing import Annotated

import typer

from shapegram.app.commands.arguments import (
    LOCAL,
    Grammar,
    Json,
    Key,
    Output,
    Paths,
    Reading,
    Url,
    Where,
    conditions_of,
    connected,
    options_in,
    pairs_in,
)
from shapegram.io.answers import CURVE_FORMATS
from shapegram.io.paths import write_file

DatasetId = Annotated[str, typer.Argument(help="A dataset's id, as `datasets list` prints it.")]
CurveId = Annotated[str, typer.Argument(help="A curve's id, as `datasets curves` prints it.")]

dataset_commands = typer.Typer(help="Upload, list and correct datasets.", no_args_is_help=True)
grammar_commands = typer.Typer(help="List and rename grammars.", no_args_is_help=True)


@dataset_commands.command("upload")
def upload_dataset(
    paths: Paths,
    name: Annotated[str | None, typer.Option(help="What to call it.")] = None,
    photographs: Annotated[bool, typer.Option("--photographs", help="Keep them as photographs.")] = False,
    reading: Reading = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Store files as a dataset, and print its id."""
    with connected(url, key, as_json) as actions:
        actions.create_dataset(paths, name, "images" if photographs else "curves", options_in(reading))


@dataset_commands.command("list")
def list_datasets(as_json: Json = False, url: Url = LOCAL, key: Key = None) -> None:
    """Show the datasets, newest first."""
    with connected(url, key, as_json) as actions:
        actions.list_all("datasets", "count")


@dataset_commands.command("curves")
def list_curves(
    dataset: DatasetId,
    where: Where = None,
    output: Output = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Show a dataset's curves, with their ids. Writes .csv, .tps, .dig.tps, .svg or .json."""
    with connected(url, key, as_json, output, ("tpsdig", *CURVE_FORMATS)) as actions:
        actions.list_curves(dataset, conditions_of(where))


@dataset_commands.command("add")
def add_curves(
    dataset: DatasetId, paths: Paths, reading: Reading = None, as_json: Json = False, url: Url = LOCAL, key: Key = None
) -> None:
    """Add files, and print the new ids. A table alone labels the curves that are there."""
    with connected(url, key, as_json) as actions:
        actions.add_curves(dataset, paths, options_in(reading))


@dataset_commands.command("change")
def change_curve(
    dataset: DatasetId,
    curve: CurveId,
    fields: Annotated[list[str], typer.Argument(metavar="NAME=VALUE...", help="Such as label=elm or age=3.")],
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Change one curve. A name that is not a field of curves goes to its data, and no value clears it."""
    with connected(url, key, as_json) as actions:
        actions.change_curve(dataset, curve, dict(pairs_in(fields)))


@dataset_commands.command("remove")
def remove_curve(dataset: DatasetId, curve: CurveId, url: Url = LOCAL, key: Key = None) -> None:
    """Remove one curve."""
    with connected(url, key) as actions:
        actions.service.dataset(dataset).remove(curve)


@dataset_commands.command("picture")
def save_picture(
    dataset: DatasetId,
    curve: CurveId,
    file: Annotated[Path, typer.Argument(dir_okay=False, help="Where to write it, in the format that it came in.")],
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Fetch the picture that a curve was traced from or drawn on."""
    with connected(url, key) as actions:
        write_file(file, actions.service.dataset(dataset).picture(curve))


@dataset_commands.command("rename")
def rename_dataset(dataset: DatasetId, name: str, url: Url = LOCAL, key: Key = None) -> None:
    """Give a dataset another name."""
    with connected(url, key) as actions:
        actions.service.dataset(dataset).rename(name)


@dataset_commands.command("delete")
def delete_dataset(dataset: DatasetId, url: Url = LOCAL, key: Key = None) -> None:
    """Delete a whole dataset. Grammars that were trained on it stay."""
    with connected(url, key) as actions:
        actions.service.dataset(dataset).delete()


@grammar_commands.command("list")
def list_grammars(as_json: Json = False, url: Url = LOCAL, key: Key = None) -> None:
    """Show the grammars, newest first, and then the examples."""
    with connected(url, key, as_json) as actions:
        actions.list_all("grammars", "rule_count")


@grammar_commands.command("rename")
def rename_grammar(grammar: Grammar, name: str, url: Url = LOCAL, key: Key = None) -> None:
    """Give a grammar another name."""
    with connected(url, key) as actions:
        actions.service.model(grammar).rename(name)
