"""Load a backup into an empty installation, wholly or not at all."""

import json
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from tqdm import tqdm

from annotations import schema
from annotations.accounts.models import User
from annotations.images.models import ImageFile
from annotations.studies.models import Study
from concordance.errors import InputError
from consensus_app import home, upgrade
from consensus_app.backup import container, tables
from consensus_app.backup.saving import Contents


def check(path: Path) -> dict[str, Any]:
    """Returns the manifest of a whole backup that this version can restore."""
    container.verify(path)
    manifest = next(json.load(content) for _, content in container.members(path, container.MANIFEST))
    known = schema.known_migrations()
    if manifest["format"] > container.FORMAT or not known.issuperset(map(tuple, manifest["migrations"])):
        raise InputError(
            f"{path} is from a newer version of dermconsensus. Upgrade this installation, then restore it."
        )
    return manifest


def restore(path: Path) -> Contents:
    """The schema is built as it was then, the rows are loaded, and the usual migrations bring both up to date."""
    manifest = check(path)
    _refuse_if_used()
    alone = home.only_server() if connection.vendor == "sqlite" else nullcontext()
    with alone, _files_undone_on_failure() as added, _one_transaction():
        _drop_schema()
        models = schema.migrate_to({(app, name) for app, name in manifest["migrations"]})
        rows = _load_tables(path, manifest["tables"], models)
        files = _store_files(path, added)
        schema.migrate_forward()
    upgrade.upgrade_data()
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")
    return Contents(rows, files)


def _refuse_if_used() -> None:
    """All that people enter hangs on an account, a study or a picture. A schema with none of those may go."""
    foreign = {app for app, _ in schema.applied_migrations()} - {app for app, _ in schema.known_migrations()}
    _refuse_foreign({f"the migrations of {app}" for app in foreign})
    upgrade.refuse_newer_database()
    present = connection.introspection.table_names()
    ours = {*schema.applied_tables(), schema.record_table()}
    _refuse_foreign({f"the table {table}" for table in {*present} - ours})
    if any(model._meta.db_table in present and model._base_manager.exists() for model in (User, Study, ImageFile)):
        raise InputError(
            "This installation already holds data, and restore never overwrites. "
            "Set DERMCONSENSUS_HOME to a new folder, or DATABASE_URL to an empty database."
        )


def _refuse_foreign(found: set[str]) -> None:
    """Another Django application has tables of the same names as some of ours."""
    if found:
        raise InputError(
            f"The database holds what is not dermconsensus's, such as {min(found)}. "
            "Nothing was changed. Set DATABASE_URL to an empty database of its own."
        )


@contextmanager
def _one_transaction() -> Iterator[None]:
    """Both databases can roll back a change of schema. SQLite needs its foreign keys off before it begins."""
    with connection.constraint_checks_disabled(), transaction.atomic():
        yield


@contextmanager
def _files_undone_on_failure() -> Iterator[IO[str]]:
    with tempfile.TemporaryFile("w+") as added:
        try:
            yield added
        except BaseException:
            added.seek(0)
            with suppress(Exception):  # the store may be what failed
                for line in added:
                    default_storage.delete(line.removesuffix("\n"))
            raise


def _drop_schema() -> None:
    present = connection.introspection.table_names()
    if connection.vendor == "postgresql" and User._meta.db_table in present:
        connection.cursor().execute(f"LOCK TABLE {connection.ops.quote_name(User._meta.db_table)}")
    _refuse_if_used()  # again, now that nobody else can write
    cascade = " CASCADE" if connection.vendor == "postgresql" else ""
    for table in present:
        connection.cursor().execute(f"DROP TABLE {connection.ops.quote_name(table)}{cascade}")


def _load_tables(path: Path, described: dict[str, Any], models: dict[str, tables.Model]) -> int:
    for table, description in described.items():
        if table not in models or set(description["columns"]) != set(tables.columns(models[table])):
            raise InputError(f"{path} is from a build of dermconsensus whose table {table} differs from this one's.")
    for statement in connection.ops.sql_flush(no_style(), list(models)):  # migrations may have put rows there
        connection.cursor().execute(statement)
    rows = 0
    for name, part in tqdm(container.members(path, container.TABLES), desc="Loading tables", leave=False, disable=None):
        table = name.partition("/")[0]
        with _refusal_of(f"a row of the table {table}"):
            rows += tables.load(models[table], described[table]["columns"], part.read())
    with _refusal_of("a reference from one row to another"):
        connection.check_constraints()
    for table, description in described.items():
        if models[table]._meta.auto_field:
            tables.continue_ids_after(models[table], description["last_id"] or 0)
    return rows


@contextmanager
def _refusal_of(what: str) -> Iterator[None]:
    """PostgreSQL is stricter than SQLite. Its own message would quote the row."""
    try:
        yield
    except (DataError, IntegrityError, ValueError) as error:
        kind = type(error.__cause__ or error).__name__
        raise InputError(f"The database refused {what} ({kind}). Nothing was restored.") from error


def _store_files(path: Path, added: IO[str]) -> int:
    """A file that is there already, as when only the database moves, is left alone."""
    count = 0
    files = container.members(path, container.FILES)
    for name, content in tqdm(files, desc="Storing files", unit=" files", leave=False, disable=None):
        if not default_storage.exists(name):
            added.write(f"{name}\n")
            default_storage.save(name, File(content, name))
        elif not _same(name, content):
            raise InputError(f"The file store already holds a different {name}, and restore never overwrites.")
        count += 1
    return count


def _same(name: str, content: IO[bytes]) -> bool:
    with default_storage.open(name) as stored:
        return container.sha256_of(stored) == container.sha256_of(content)
