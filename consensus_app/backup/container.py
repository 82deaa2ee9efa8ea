"""The backup file: a plain tar whose last member is the SHA-256 of every byte before it.

manifest.json                    the format, the migrations that had been applied, each table's columns
tables/TABLE/000001.json.gz      rows, as a JSON list of lists
files/...                        the file store
"""

import hashlib
import io
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from concordance.errors import InputError

MANIFEST, TABLES, FILES = "manifest.json", "tables/", "files/"
FORMAT = 1
CHUNK_BYTES = 2**20


def _header(name: str, size: int) -> bytes:
    member = tarfile.TarInfo(name)
    member.size, member.mode = size, 0o600
    return member.tobuf()


def _ending(digest: str) -> bytes:
    return _header("SHA256", len(digest)) + digest.encode().ljust(3 * tarfile.BLOCKSIZE, b"\0")


ENDING_BYTES = len(_ending("0" * 64))


class Writer:
    """`tarfile` would keep every member in memory."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._hash = file, hashlib.sha256()

    def add_bytes(self, name: str, content: bytes) -> None:
        self.add(name, io.BytesIO(content), len(content))

    def add(self, name: str, source: IO[bytes], size: int) -> None:
        self._write(_header(name, size))
        for chunk in _chunks(source, size):
            self._write(chunk)
        self._write(bytes(-size % tarfile.BLOCKSIZE))

    def finish(self) -> None:
        self._file.write(_ending(self._hash.hexdigest()))

    def _write(self, data: bytes) -> None:
        self._hash.update(data)
        self._file.write(data)


def _chunks(source: IO[bytes], size: int) -> Iterator[bytes]:
    while size > 0:
        if not (chunk := source.read(min(size, CHUNK_BYTES))):
            raise OSError("A file became shorter while it was being read.")
        size -= len(chunk)
        yield chunk


def sha256_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while chunk := file.read(CHUNK_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MANIFEST) + 1) == MANIFEST.encode() + b"\0"


def verify(path: Path) -> None:
    if not is_backup(path):
        raise InputError(f"{path} is not a dermconsensus backup. If it was compressed or encrypted, undo that first.")
    digest = hashlib.sha256()
    with path.open("rb") as file:
        for chunk in _chunks(file, path.stat().st_size - ENDING_BYTES):
            digest.update(chunk)
        if file.read() != _ending(digest.hexdigest()):
            raise InputError(f"{path} is damaged or incomplete: its checksum does not match.")


def members(path: Path, prefix: str) -> Iterator[tuple[str, IO[bytes]]]:
    """The members whose names start with `prefix`, named without it. Those of one prefix lie together."""
    begun = False
    with tarfile.open(path, "r:") as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]
            if member.isfile() and member.name.startswith(prefix) and (content := archive.extractfile(member)):
                begun = True
                yield member.name.removeprefix(prefix), content
            elif begun:
                return
