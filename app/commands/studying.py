"""The command that runs a study."""

from pathlib import Path
from typing import Annotated, Any

import typer

from shapegram.app.commands.arguments import (
    LOCAL,
    DatasetOption,
    Json,
    Key,
    Options,
    PathsUnlessDataset,
    Reading,
    Url,
    Where,
    connected,
    options_in,
    specimens_in,
)

SHOWN_COMPONENTS = 5


def analyse(
    paths: PathsUnlessDataset = None,
    dataset: DatasetOption = None,
    where: Where = None,
    term: Annotated[list[str] | None, typer.Option(help="label, size or a column. Repeat it, in order.")] = None,
    factor: Annotated[list[str] | None, typer.Option(help="A term whose numbers are codes. Repeatable.")] = None,
    options: Options = None,
    reading: Reading = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", file_okay=False, help="A folder for the tables and figures.")
    ] = None,
    as_json: Json = False,
    url: Url = LOCAL,
    key: Key = None,
) -> None:
    """Find outlines' shape space, and test what explains it."""
    import json

    from shapegram.app.commands import display

    given = specimens_in(paths, reading, dataset, where)
    chosen: dict[str, Any] = {"terms": term, "factors": factor or [], "where": given.where} | options_in(options)
    with connected(url, key) as actions:
        stored = (
            actions.service.dataset(dataset) if dataset else actions.upload(given.paths, None, "curves", given.reading)
        )
        with display.progress_bar("Analysing") as watch:
            study = stored.analyse(progress=watch, **chosen)
        display.note_files(study)
        if output:
            display.note(f"Wrote {', '.join(study.save_all(output))} in {output}.")
        if as_json:
            typer.echo(json.dumps(study).encode())
        else:
            _summarise(study)


def _summarise(study: dict[str, Any]) -> None:
    from shapegram.app.commands import display

    leading = enumerate(study["components"][:SHOWN_COMPONENTS], 1)
    display.table(["Component", "Variance"], ((f"PC{number}", f"{each['share']:.1%}") for number, each in leading))
    if study["tests"]:
        rows = (
            (test["term"], test["df"], f"{test['r2']:.3f}", test["p"] and f"{test['p']:.3g}", test["permuted"])
            for test in study["tests"]
        )
        display.table(["Term", "Df", "R²", "p", "Permuted"], rows)
    if study["clusters"]:
        names = [each["name"] or each["id"] for each in study["specimens"]]
        clusters = ((each["cluster"], each["count"], names[each["typical"]]) for each in study["clusters"])
        display.table(["Cluster", "Specimens", "Most typical"], clusters)
