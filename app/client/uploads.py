"""The files named on the command line, as one upload."""

import io
import os
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from shapegram.app.client.connection import Failure


def packed(paths: Sequence[Path]) -> dict[str, tuple[str, bytes]]:
    """The `file` part of a request: a single file as it is, or else a zip whose folders are the labels."""
    members = dict(_members(paths))
    if not members:
        raise Failure(f"there are no files in {paths[0]}")
    if len(members) == 1:
        [(name, path)] = members.items()
        return {"file": (name, path.read_bytes())}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, path in members.items():
            archive.writestr(name, path.read_bytes())
    return {"file": ("files.zip", stream.getvalue())}


def _members(paths: Sequence[Path]) -> Iterator[tuple[str, Path]]:
    """Each file with its name in the upload. Loose files from several folders keep them, as `*/*.png` implies."""
    paths = [Path(os.path.abspath(path)) for path in paths]
    common = Path(os.path.commonpath([path.parent for path in paths]))
    for path in paths:
        for file in _files_under(path) if path.is_dir() else [path]:
            yield file.relative_to(common).as_posix(), file


def _files_under(folder: Path) -> list[Path]:
    """In the order that people count in, leaf2 before leaf10, and without what is hidden."""
    files = [
        path for path in folder.rglob("*") if path.is_file() and "/." not in f"/{path.relative_to(folder).as_posix()}"
    ]
    return sorted(files, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path.as_posix()))
