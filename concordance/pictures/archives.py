"""List the files in a ZIP or a folder, to be read one at a time. Nothing is ever unpacked to disk."""

import io
import unicodedata
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import chardet

from concordance.errors import InputError
from concordance.pictures import limits
from concordance.report.language import gettext, gettext_noop

_ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
_DOCUMENTS_THAT_ARE_ZIPS = (".docx", ".numbers", ".odp", ".ods", ".odt", ".pages", ".pptx", ".xlsm", ".xlsx")
_SYSTEM_NAMES = {"__macosx", "$recycle.bin", "@eadir", "desktop.ini", "dicomdir", "ehthumbs.db", "icon\r", "thumbs.db"}
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, OverflowError, ValueError)
_ENCRYPTED_FLAG, _UTF8_FLAG = 0x1, 0x800
_NAME_ENCODINGS = ("utf-8", "cp850")  # what macOS and Western Windows write without saying so
_UNREADABLE_NAMES = gettext_noop("The names in the ZIP file cannot be read as text. Unpack it, and upload the folder.")


@dataclass(frozen=True)
class Entry:
    """One file. `name` is its base name, or its relative path where base names collide. `read` may raise InputError."""

    name: str
    path: str
    read: Callable[[], bytes] = field(repr=False)


def is_archive(name: str, head: bytes) -> bool:
    """Whether a file is a ZIP of other files, from its name and its first four bytes or more."""
    return head.startswith(_ZIP_SIGNATURES) and not name.lower().endswith(_DOCUMENTS_THAT_ARE_ZIPS)


@contextmanager
def archive_entries(file: BinaryIO) -> Iterator[list[Entry]]:
    """The files in a seekable ZIP, in order of path. They can be read until the block ends."""
    packed = file.seek(0, io.SEEK_END)
    limits.check_archive_size(packed)
    with _open_zip(file) as archive:
        members = archive.infolist()
        limits.check_archive_contents(
            entries=len(members), packed=packed, expanded=sum(member.file_size for member in members)
        )
        paths = (path.replace("\\", "/") for path in _paths_of(members))
        yield _entries(
            (path, partial(_read_member, archive, member))
            for path, member in zip(paths, members, strict=True)
            if not path.endswith("/")
        )


def folder_entries(path: Path) -> list[Entry]:
    """The files in a folder and its subfolders, in order of path."""
    if not path.is_dir():
        raise InputError(gettext("%s is not a folder.") % path)
    return _entries(
        (file.relative_to(path).as_posix(), partial(_read_file, file)) for file in path.rglob("*") if file.is_file()
    )


def clean_path(path: str) -> str:
    """A relative path with forward slashes, or "" for a hidden file or one that the system keeps."""
    # macOS stores accents as separate characters, which would not match the same name typed in a table.
    text = unicodedata.normalize("NFC", path.encode(errors="replace").decode()).replace("\\", "/")
    parts = [part for part in text.split("/") if part not in ("", ".", "..")]
    return "" if any(part.startswith(".") or part.lower() in _SYSTEM_NAMES for part in parts) else "/".join(parts)


def _entries(files: Iterable[tuple[str, Callable[[], bytes]]]) -> list[Entry]:
    kept = [(PurePosixPath(clean), read) for path, read in files if (clean := clean_path(path))]
    kept.sort(key=lambda file: (file[0].parent / file[0].stem, file[0].suffix))  # `a.jpg` before `a copy.jpg`
    uses = Counter(path.name for path, _ in kept)
    return [Entry(path.name if uses[path.name] == 1 else str(path), str(path), read) for path, read in kept]


def _paths_of(members: list[zipfile.ZipInfo]) -> list[str]:
    """`zipfile` reads a name whose encoding is not stated as code page 437, which gives its bytes back unchanged."""
    unstated = {
        member: member.filename.encode("cp437")
        for member in members
        if not member.flag_bits & _UTF8_FLAG
        and member.filename == member.orig_filename
        and not member.filename.isascii()
    }
    names = b"\n".join(unstated.values())
    encoding = chardet.detect(names, include_encodings=_NAME_ENCODINGS, no_match_encoding=None)["encoding"]
    if encoding is None:
        raise InputError(gettext(_UNREADABLE_NAMES))
    try:
        return [unstated[member].decode(encoding) if member in unstated else member.filename for member in members]
    except UnicodeDecodeError:  # chardet weighs only the first names
        raise InputError(gettext(_UNREADABLE_NAMES)) from None


class _BoundedReads:
    """A file that refuses one huge read, which is how `zipfile` loads an index before its entries can be counted."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.limit: int | None = limits.MAX_ARCHIVE_INDEX_BYTES

    def read(self, size: int = -1) -> bytes:
        if self.limit is not None and size > self.limit:
            raise InputError(gettext("The ZIP file's list of contents is too long. Split it."))
        return self._file.read(size)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)


def _open_zip(file: BinaryIO) -> zipfile.ZipFile:
    bounded = _BoundedReads(file)
    try:
        archive = zipfile.ZipFile(bounded)
    except InputError:
        raise
    except _ZIP_FAULTS as error:
        raise InputError(gettext("The ZIP file is truncated or damaged.")) from error
    bounded.limit = None
    return archive


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ENCRYPTED_FLAG:
        raise InputError(gettext("The file is encrypted. Make the ZIP again without a password."))
    # The other methods are rare, and `zipfile` puts no bound on how far they expand.
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(
            gettext("The file's compression is not supported. Make the ZIP again with the usual method, Deflate.")
        )
    limits.check_file_size(member.file_size)
    try:
        with archive.open(member) as file:
            # Asking for a length bounds the work even where the declared size is false.
            return file.read(member.file_size + 1)
    except _ZIP_FAULTS as error:
        raise InputError(gettext("The file is damaged inside the ZIP.")) from error


def _read_file(path: Path) -> bytes:
    try:
        limits.check_file_size(path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(gettext("The file cannot be read: %s.") % error.strerror) from error
