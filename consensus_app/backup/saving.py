"""Take a backup while the server runs."""

import json
import os
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files.storage import default_storage
from django.utils import timezone
from tqdm import tqdm

from annotations.database import consistent_read
from annotations.schema import newest_tables, pending_migrations
from concordance.errors import InputError
from consensus_app import upgrade
from consensus_app.backup import container, stored_files, tables

ATTEMPTS = 4


@dataclass
class Contents:
    rows: int = 0
    files: int = 0
    missing: set[str] = field(default_factory=set)


def save(path: Path) -> Contents:
    """`path` is replaced only by a whole backup."""
    if path.is_dir() or (path.exists() and not (path.is_file() and _replaceable(path))):
        raise InputError(f"{path} exists and is not a backup. Name a new file.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent}.")
    applied = upgrade.refuse_newer_database()
    if not applied:
        raise InputError(f"There is no installation to back up in {settings.HOME}. Check DERMCONSENSUS_HOME.")
    if pending_migrations():
        raise InputError("The database is from an earlier version. Back it up with that, or run `serve` or `migrate`.")
    with tempfile.NamedTemporaryFile(dir=path.parent, prefix=f".{path.name}.", suffix=".partial", delete=False) as file:
        try:
            contents = _write_consistently(file, applied)
            file.flush()
            os.fsync(file.fileno())
            target = path.with_name(f"{path.name}.incomplete") if contents.missing else path
            os.replace(file.name, target)
        finally:
            Path(file.name).unlink(missing_ok=True)
    _sync_folder(path.parent)
    if contents.missing:
        raise InputError(
            f"The file store has lost or damaged {len(contents.missing):,} of its files, "
            f"such as {min(contents.missing)}. "
            f"Everything else is in {target}, which can be restored."
        )
    return contents


def _replaceable(path: Path) -> bool:
    return path.stat().st_size == 0 or container.is_backup(path)


def _sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write_consistently(file: IO[bytes], applied: list[tuple[str, str]]) -> Contents:
    """A file that went while it was being copied, as when consent is withdrawn, calls for a new snapshot."""
    for _ in range(ATTEMPTS):
        file.seek(0)
        file.truncate()
        contents = _write(container.Writer(file), applied)
        if not contents.missing or not contents.missing.difference(stored_files.wanted()):
            return contents
    raise InputError("Stored files kept being deleted during the backup. Try again.")


def _write(writer: container.Writer, applied: list[tuple[str, str]]) -> Contents:
    models = {table: model for table, model in sorted(newest_tables().items()) if table not in tables.LEFT_OUT}
    contents = Contents()
    with tempfile.TemporaryFile("w+") as listing:
        # The files are copied afterwards: they never change, and a long snapshot makes the database grow.
        with consistent_read():
            manifest = {
                "format": container.FORMAT,
                "created_at": timezone.now().isoformat(),
                "migrations": applied,
                "tables": {t: {"columns": tables.columns(m), "last_id": tables.last_id(m)} for t, m in models.items()},
            }
            writer.add_bytes(container.MANIFEST, json.dumps(manifest, indent=1).encode())
            for table, model in models.items():
                for number, (rows, part) in enumerate(tables.dump(model), start=1):
                    writer.add_bytes(f"{container.TABLES}{table}/{number:06}.json.gz", part)
                    contents.rows += rows
            total = sum(1 for name in stored_files.wanted() if listing.write(f"{name}\n"))
        listing.seek(0)
        for line in tqdm(listing, total=total, desc="Copying files", unit=" files", leave=False, disable=None):
            name = line.removesuffix("\n")
            try:
                stored = default_storage.open(name)
            except FileNotFoundError:
                contents.missing.add(name)
                continue
            with stored:
                if stored_files.is_damaged(name, stored):
                    contents.missing.add(name)
                    continue
                size = stored.seek(0, os.SEEK_END)  # of what is open: its name may be deleted at any moment
                stored.seek(0)
                writer.add(container.FILES + name, stored, size)
            contents.files += 1
    writer.finish()
    return contents
