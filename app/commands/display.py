"""What the terminal shows. Results go to standard output, and progress and notes to standard error."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

NOTES_SHOWN = 20
# Wide enough that a pipe gets each row on one line.
PIPE_WIDTH = 10_000


def note(message: str) -> None:
    _console(stderr=True).print(_printable(message), soft_wrap=True)


def note_files(answer: Mapping[str, Any]) -> None:
    """What an answer says happened to the files."""
    for field, heading in ("skipped", "Skipped:"), ("warnings", "Kept, on an assumption that may be wrong:"):
        if entries := answer.get(field, []):
            note(heading)
        for entry in entries[:NOTES_SHOWN]:
            note(f"  {entry['name']}: {entry['reason']}")
        if len(entries) > NOTES_SHOWN:
            note(f"  and {len(entries) - NOTES_SHOWN:,} more; --json lists them all.")
    if counts := answer.get("counts"):
        note(f"Not taken for specimens: {', '.join(f'{what} {count:,}' for what, count in counts.items())}.")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], *, stderr: bool = False) -> None:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for heading in headings:
        grid.add_column(heading, overflow="fold")
    for row in rows:
        grid.add_row(*("" if cell is None else _printable(str(cell)) for cell in row))
    _console(stderr=stderr).print(grid)


@contextmanager
def progress_bar(message: str) -> Iterator[Callable[[float, str], None]]:
    console = _console(stderr=True)
    columns = BarColumn(), TaskProgressColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(message, total=None)
        yield lambda fraction, words: bar.update(task, total=1, completed=fraction, description=_printable(words))


def _console(*, stderr: bool) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = PIPE_WIDTH
    return console


def _printable(text: str) -> str:
    """A name from a file must not move the cursor or recolour the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
