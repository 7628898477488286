"""Files as a flat list of files, with zips opened. Nothing is ever written to disk."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath, PureWindowsPath

from shapegram.errors import InputError, LimitError
from shapegram.geometry.curve import Skipped
from shapegram.io import workbooks

MAX_FILES = 50_000
MAX_DEPTH = 3
MAX_FILE_BYTES = 256 << 20
MAX_UNPACKED_BYTES = 1 << 30
# Coordinates pack about tenfold. Only a bitmap mask honestly packs much tighter, and its pixels have a limit.
MAX_RATIO = 200
RATIO_APPLIES_FROM = 16 << 20

IMAGE_SUFFIXES = {".bmp", ".gif", ".jpeg", ".jpg", ".pbm", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
IMAGE_SUFFIXES |= {".heic", ".heif", ".npy"}
# These are zips too, but not of outlines.
OFFICE_SUFFIXES = {".docx", ".numbers", ".ods", ".pptx"}
WORKBOOK_SUFFIXES = {".xlsm", ".xlsx"}
CLUTTER = {"__macosx", "thumbs.db", "desktop.ini"}
DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError, NotImplementedError, OverflowError)


@dataclass(frozen=True)
class Member:
    """A file that is unpacked only when it is read, so that one at a time is in memory."""

    name: str
    read: Callable[[], bytes]
    # Set for a sheet of a workbook, which is read as text with tabs.
    sheet: str | None = None

    @property
    def path(self) -> PurePosixPath:
        return PurePosixPath(self.name)

    @property
    def suffix(self) -> str:
        return ".tsv" if self.sheet else self.path.suffix.lower()

    @property
    def folder(self) -> str | None:
        """The nearest folder. A zip inside a zip, such as an image's RoiSet, does not count as one."""
        return next((part for part in reversed(self.path.parent.parts) if not part.lower().endswith(".zip")), None)


def unpack(files: Sequence[tuple[str, bytes]], encoding: str | None = None) -> tuple[list[Member], list[Skipped]]:
    """`encoding` is for the names in a zip that does not mark them as UTF-8."""
    unpacker = _Unpacker(encoding, several_zips=sum(name.lower().endswith(".zip") for name, _ in files) > 1)
    for name, content in files:
        unpacker.add(name.replace("\\", "/").lstrip("/") or "file", content, 0)
    return unpacker.members, unpacker.skipped


class _Unpacker:
    def __init__(self, encoding: str | None, *, several_zips: bool) -> None:
        self.encoding, self.several_zips = encoding, several_zips
        self.members: list[Member] = []
        self.skipped: list[Skipped] = []
        self.files = 0
        self.bytes = 0

    def add(self, name: str, content: bytes, depth: int) -> None:
        path = PurePosixPath(name)
        if _is_clutter(path):
            return
        if path.suffix.lower() in WORKBOOK_SUFFIXES:
            self._open_workbook(name, content)
            return
        zipped = (content.startswith(b"PK") and content[2:4] in (b"\3\4", b"\5\6")) or path.suffix.lower() == ".zip"
        if path.suffix.lower() in OFFICE_SUFFIXES or not (zipped or content.startswith(b"\x1f\x8b")):
            self.members.append(Member(name, lambda: content))
            return
        if depth >= MAX_DEPTH:
            raise LimitError(f"{name}: archives are nested more than {MAX_DEPTH} deep; unpack the inner ones")
        try:
            (self._open_zip if zipped else self._open_gzip)(name, content, depth)
        except InputError:
            raise
        except DAMAGE as error:
            self.skipped.append(Skipped(name, f"the archive is damaged ({error}); pack it again"))

    def _open_workbook(self, name: str, content: bytes) -> None:
        try:
            archive = self._charged_zip(name, content)
            parts = (_extract(archive, entry) for entry in archive.infolist())
            workbooks.check_extent(name, parts)
            sheets = list(workbooks.sheets_of(content))
        except LimitError:
            raise
        except (InputError, *DAMAGE) as error:
            self.skipped.append(Skipped(name, f"it is not a readable workbook ({error}); save it again as xlsx"))
            return
        self._charge(name, MAX_UNPACKED_BYTES, [(sheet, len(text)) for sheet, text in sheets])
        for sheet, text in sheets or [("empty", b"")]:
            self.members.append(Member(f"{name}#{sheet}" if len(sheets) > 1 else name, partial(bytes, text), sheet))

    def _open_gzip(self, name: str, content: bytes, depth: int) -> None:
        most = min(MAX_FILE_BYTES, max(RATIO_APPLIES_FROM, MAX_RATIO * len(content)))
        inner = gzip.GzipFile(fileobj=io.BytesIO(content)).read(most + 1)
        self._charge(name, len(content), [("", len(inner))])
        self.add(name.removesuffix(".gz"), inner, depth + 1)

    def _charged_zip(self, name: str, content: bytes) -> zipfile.ZipFile:
        # Counting the directory's marks first spares building an entry for each of millions.
        if content.count(b"PK\1\2") > 2 * MAX_FILES:
            raise _too_many(name)
        archive = zipfile.ZipFile(io.BytesIO(content), metadata_encoding=self.encoding)
        self._charge(name, len(content), [(entry.filename, entry.file_size) for entry in archive.infolist()])
        return archive

    def _open_zip(self, name: str, content: bytes, depth: int) -> None:
        archive = self._charged_zip(name, content)
        entries = [(entry.filename.replace("\\", "/"), entry) for entry in archive.infolist()]
        prefix = f"{name}/" if depth or "/" in name or self.several_zips else ""
        for inner, entry in entries:
            path = PurePosixPath(inner)
            if path.is_absolute() or ".." in path.parts or PureWindowsPath(inner).is_absolute():
                raise InputError(f"{name}: the path {inner!r} leaves the archive; pack it again from its own folder")
            if inner.endswith("/") or _is_clutter(path):
                continue
            member = Member(f"{prefix}{path}", partial(_extract, archive, entry))
            if member.suffix in (".zip", ".gz", ".svgz", *WORKBOOK_SUFFIXES):
                self._add_packed(member, depth + 1)
            else:
                self.members.append(member)

    def _add_packed(self, member: Member, depth: int) -> None:
        try:
            content = member.read()
        except InputError as error:
            self.skipped.append(Skipped(member.name, str(error)))
        else:
            self.add(member.name, content, depth)

    def _charge(self, name: str, packed: int, sizes: list[tuple[str, int]]) -> None:
        self.files += len(sizes)
        self.bytes += sum(size for _, size in sizes)
        if self.files > MAX_FILES:
            raise _too_many(name)
        if self.bytes > MAX_UNPACKED_BYTES or any(size > MAX_FILE_BYTES for _, size in sizes):
            raise LimitError(
                f"{name} unpacks past the limit of {MAX_FILE_BYTES >> 20} MB a file and {MAX_UNPACKED_BYTES >> 20} MB "
                "in all; split it"
            )
        plain = sum(size for inner, size in sizes if PurePosixPath(inner).suffix.lower() not in IMAGE_SUFFIXES)
        if plain > max(RATIO_APPLIES_FROM, MAX_RATIO * packed):
            raise LimitError(f"{name} unpacks past the limit of {MAX_RATIO} times its size; give its files unpacked")


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if entry.flag_bits & 1:
        raise InputError("it is encrypted; zip it without a password")
    # zipfile bounds the output of these two methods only.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("it is packed by an unusual method; zip it with Deflate")
    try:
        with archive.open(entry) as stream:
            return stream.read(entry.file_size)
    except DAMAGE as error:
        raise InputError(f"it is damaged in the zip ({error})") from None


def _is_clutter(path: PurePosixPath) -> bool:
    """Whether this is something that a file manager or a version control system left in the folder."""
    return any(part.lower() in CLUTTER or (part.startswith((".", "~$")) and part != "..") for part in path.parts)


def _too_many(name: str) -> LimitError:
    return LimitError(f"{name} takes the files past the limit of {MAX_FILES:,} files; split it")
