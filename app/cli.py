"""The `shapegram` command. Each command imports what it needs, so that --help is quick."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from shapegram.app.commands.arguments import register
from shapegram.app.commands.keeping import dataset_commands, grammar_commands
from shapegram.app.commands.studying import analyse
from shapegram.app.queues import Queue
from shapegram.app.refusals import SetupError

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from shapegram.app.settings import Settings

# The kernel threads already use every core, so these libraries' own pools would only compete with them.
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM")

Host = Annotated[str, typer.Option(help="The address to listen on. Any but loopback needs an API key to exist.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The port to listen on.")]
DataDir = Annotated[
    Path | None, typer.Option(help="Where SQLite and the embedded broker keep their files. [default: shapegram-data]")
]


cli = typer.Typer(
    help="Learn shape grammars from outlines; classify, parse, sample and detect with them.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
key_commands = typer.Typer(help="Create, list, rotate and revoke API keys.", no_args_is_help=True)
cli.add_typer(key_commands, name="keys")
cli.add_typer(dataset_commands, name="datasets")
cli.add_typer(grammar_commands, name="grammars")
register(cli)
cli.command(rich_help_panel="Client")(analyse)


@cli.command()
def serve(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Run the API and its workers."""
    from shapegram.app import serving
    from shapegram.app.backend import Backend
    from shapegram.app.supervisor import Supervisor

    with _opened(data_dir, migrating=True) as (settings, _):
        serving.serve(Backend(settings), host, port, Supervisor(settings, list(Queue)))


@cli.command()
def api(host: Host = "127.0.0.1", port: Port = 8000, data_dir: DataDir = None) -> None:
    """Run the API alone."""
    from shapegram.app import serving
    from shapegram.app.backend import Backend

    with _opened(data_dir) as (settings, _):
        serving.serve(Backend(settings), host, port)


@cli.command()
def worker(
    queue: Annotated[list[Queue] | None, typer.Option(help="A queue to work on. By default, both.")] = None,
    data_dir: DataDir = None,
) -> None:
    """Run a worker process for each queue."""
    from shapegram.app.supervisor import Supervisor

    with _opened(data_dir) as (settings, _):
        Supervisor(settings, queue or list(Queue)).run_until_signalled()


@cli.command()
def migrate(data_dir: DataDir = None) -> None:
    """Bring the database's schema up to date."""
    with _opened(data_dir, migrating=True):
        typer.echo("The database is up to date.")


@key_commands.command("create")
def create_key(name: str, data_dir: DataDir = None) -> None:
    """Print a new key. The first one owns whatever was made before it."""
    from shapegram.app.store import keys

    with _opened(data_dir) as (_, engine), engine.begin() as db:
        secret = keys.create(db, name)
    _show_key(secret, engine)


@key_commands.command("rotate")
def rotate_key(name: str, data_dir: DataDir = None) -> None:
    """Replace a key with a new one that owns the same data."""
    from shapegram.app.store import keys

    with _opened(data_dir) as (_, engine), engine.begin() as db:
        secret = keys.rotate(db, name)
    _show_key(secret, engine)


@key_commands.command("revoke")
def revoke_key(name: str, data_dir: DataDir = None) -> None:
    """Stop a key from working. Its data stays."""
    from shapegram.app.store import keys

    with _opened(data_dir) as (_, engine), engine.begin() as db:
        keys.revoke(db, name)
    typer.echo(f"The key {name!r} is revoked.")


@key_commands.command("list")
def list_keys(data_dir: DataDir = None) -> None:
    """Show each key's name, when it was made, and whether it works."""
    from shapegram.app.store import keys
    from shapegram.app.store.owned import as_time

    with _opened(data_dir) as (_, engine), engine.connect() as db:
        for key in keys.listing(db):
            state = "revoked" if key.revoked_at else "active"
            typer.echo(f"{key.name}\t{as_time(key.created_at):%Y-%m-%d %H:%M} UTC\t{state}")


def _show_key(secret: str, engine: "Engine") -> None:
    typer.echo(f"Keep this key, since only its hash is stored, in {engine.url.database}:", err=True)
    typer.echo(secret)


@contextmanager
def _opened(data_dir: Path | None, *, migrating: bool = False) -> Iterator[tuple["Settings", "Engine"]]:
    """The settings, and a database that has the schema and any bootstrap key."""
    from shapegram.app.logs import configure_logs
    from shapegram.app.settings import read_settings
    from shapegram.app.store import database, keys

    settings = read_settings(data_dir)
    configure_logs(settings)
    try:
        engine = database.connect(settings)
        (database.migrate if migrating else database.require_schema)(engine)
        if settings.bootstrap_key:
            keys.bootstrap(engine, settings.bootstrap_key.get_secret_value())
    except (OSError, *database.DATABASE_AWAY) as error:
        raise SetupError(f"cannot open the database: {getattr(error, 'orig', error)}") from None
    yield settings, engine
    engine.dispose()


def main() -> None:
    for name in ONE_THREAD:
        os.environ.setdefault(name, "1")
    try:
        cli()
    except SetupError as error:
        sys.exit(f"shapegram: {error}")
