"""Files and folders on disk."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from shapegram.errors import FileError, InputError

PathLike = str | os.PathLike[str]
# What a file is to hold: whole, or a piece at a time.
Content = str | bytes | Iterator[str] | Iterator[bytes]
# The formats that share their extension with another.
ENDINGS = {"coco": ".coco.json", "tpsdig": ".dig.tps", "parts": ".parts.csv"}


def paths_in(given: Any) -> list[Path] | None:
    """The paths that `given` is, or None if it is anything but a path or a list of them."""
    items = given if isinstance(given, list | tuple) else [given]
    if items and all(isinstance(item, str | os.PathLike) for item in items):
        return [Path(item).expanduser() for item in items]
    return None


def is_lone_file(path: PathLike) -> bool:
    """Whether it is neither a folder nor a zip."""
    return not Path(path).expanduser().is_dir() and Path(path).suffix.lower() != ".zip"


def files_at(paths: Sequence[Path]) -> list[tuple[str, bytes]]:
    """The name and content of each file. A name keeps the folders that tell the paths apart, which are labels."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    common = Path(os.path.commonpath([path.parent for path in whole]))
    files = {file: None for path in whole for file in (_files_under(path) if path.is_dir() else [path])}
    if not files:
        raise InputError(f"there are no files in {paths[0]}")
    return [(file.relative_to(common).as_posix(), read_file(file)) for file in files]


def read_file(path: PathLike) -> bytes:
    try:
        return Path(path).expanduser().read_bytes()
    except OSError as error:
        raise FileError(f"cannot read {path}: {error.strerror}") from None


def write_file(path: PathLike, content: Content) -> None:
    pieces = bytes_of(content)
    first = next(pieces, b"")  # A refusal comes before the first piece, and must leave an earlier file alone.
    target = Path(path).expanduser()
    try:
        with target.open("wb") as file:
            file.write(first)
            file.writelines(pieces)
    except OSError as error:
        raise FileError(f"cannot write {path}: {error.strerror}") from None
    except BaseException:
        if target.is_file():  # Half a table would pass for a whole one.
            target.unlink()
        raise


def bytes_of(content: Content) -> Iterator[bytes]:
    pieces = [content] if isinstance(content, str | bytes) else content
    return (piece.encode() if isinstance(piece, str) else piece for piece in pieces)


def format_of(path: PathLike, offered: Sequence[str]) -> str:
    """The format that a file's extension asks for."""
    name = Path(path).name.lower()
    longer = (format for format, ending in ENDINGS.items() if format in offered and name.endswith(ending))
    format = next(longer, name.rpartition(".")[2])
    if format not in offered:
        endings = ", ".join(ENDINGS.get(each, f".{each}") for each in offered)
        raise InputError(f"{path}: the name must end in one of {endings}")
    return format


def _files_under(folder: Path) -> list[Path]:
    """In the order that people count in, leaf2 before leaf10, and without what is hidden."""
    files = [
        path for path in folder.rglob("*") if path.is_file() and "/." not in f"/{path.relative_to(folder).as_posix()}"
    ]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()))
