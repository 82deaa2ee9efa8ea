"""The few database operations that the ORM does not offer on both SQLite and PostgreSQL."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any, TypeVar

from django.core.management import call_command
from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from psycopg2.extras import execute_values

from annotations.errors import Unavailable
from annotations.round_trips import flush, send
from annotations.schema import pending_migrations
from concordance.errors import InputError

T = TypeVar("T")


def batches(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


@contextmanager
def consistent_read() -> Iterator[None]:
    """Every query inside sees the same committed state, and no writer waits for it."""
    if connection.in_atomic_block:
        yield
    elif connection.vendor == "sqlite":
        sqlite: Any = connection
        sqlite.ensure_connection()
        # Undocumented, but Django has no other way to begin one transaction without taking the write lock.
        usual, sqlite.transaction_mode = sqlite.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            sqlite.transaction_mode = usual
    else:
        with transaction.atomic():
            connection.cursor().execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield


class NumberList(models.Aggregate):
    """A group's integer columns, row after row, as one comma-separated text. Far quicker to fetch than the rows."""

    function = "string_agg"
    template = "%(function)s(%(expressions)s, ',')"
    arg_joiner = " || ',' || "
    output_field = models.TextField()

    def as_sqlite(self, compiler: Any, connection: Any, **extra: Any) -> Any:
        return self.as_sql(compiler, connection, function="group_concat", **extra)


def take_lock(kind: int, key: int, *, shared: bool = False) -> None:
    """Held until the transaction ends, and granted in turn. SQLite needs none, since it has one writer at a time."""
    if connection.vendor == "postgresql":
        send(f"SELECT pg_advisory_xact_lock{'_shared' if shared else ''}(%s, %s)", [kind, key % 2**31])


def let_writers_in(*, held_for: float) -> None:
    """Between the transactions of long work. SQLite's writers do not queue: each tries again now and then."""
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        time.sleep(min(max(held_for * 0.6, 0.02), 0.2))


def insert_rows(
    model: type[models.Model], columns: Sequence[str], rows: Iterable[Sequence[Any]], shared: Mapping[str, Any]
) -> None:
    """Insert rows of plain values, many times faster than `bulk_create`, so that a large import holds its lock briefly.

    Columns that the rows do not give take their value from `shared`, or else the field's default.
    """
    template = model(**shared)
    others = [field for field in model._meta.concrete_fields if field.column not in columns and not field.primary_key]
    constants = tuple(field.get_db_prep_save(field.pre_save(template, True), connection) for field in others)
    names = [connection.ops.quote_name(name) for name in (*columns, *(str(field.column) for field in others))]
    statement = f"INSERT INTO {connection.ops.quote_name(model._meta.db_table)} ({', '.join(names)}) VALUES "
    values = ((*row, *constants) for row in rows)
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            flush()
            execute_values(cursor.cursor, statement + "%s", values, page_size=2000)
        else:
            cursor.executemany(statement + f"({', '.join(['%s'] * len(names))})", list(values))


def delete_rows(rows: models.QuerySet[Any]) -> None:
    """In one statement, where `delete()` would first fetch every row. Nothing may still point to them."""
    select, params = rows.order_by().values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"DELETE FROM {connection.ops.quote_name(rows.model._meta.db_table)} WHERE id IN ({select})", params
        )


def refresh_planner(*tables: type[models.Model]) -> None:
    """After a bulk insert. Until autovacuum comes by, PostgreSQL would plan as if the tables were still small."""
    if connection.vendor == "postgresql":
        names = ", ".join(connection.ops.quote_name(table._meta.db_table) for table in tables)
        connection.cursor().execute(f"ANALYZE (SKIP_LOCKED) {names}")


def overwrite_deleted_rows() -> None:
    """SQLite's file is written afresh and its log emptied. PostgreSQL only frees their space and takes new samples."""
    if connection.in_atomic_block:  # neither can, and nothing is committed yet
        return
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM (ANALYZE, SKIP_LOCKED)")
            return
        # Even with secure_delete, a page keeps stale copies of the rows that were once moved out of it.
        cursor.execute("VACUUM")
        usual_wait = cursor.execute("PRAGMA busy_timeout").fetchone()[0]
        cursor.execute("PRAGMA busy_timeout = 2000")  # writers queue while it waits for readers
        try:
            busy = cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
        finally:
            cursor.execute(f"PRAGMA busy_timeout = {usual_wait}")
    if busy:
        raise Unavailable("A long read keeps the database's log from being emptied.")


def increment(model: type[models.Model], pk: int, column: str) -> None:
    """`update(column=F(column) + 1)` on one row, at a tenth of the cost."""
    table, name = connection.ops.quote_name(model._meta.db_table), connection.ops.quote_name(column)
    send(f"UPDATE {table} SET {name} = {name} + 1 WHERE id = %s", [pk])


def insert_row(row: models.Model) -> None:
    """`save()` of a new row, at a third of the cost."""
    fields = [field for field in row._meta.concrete_fields if not field.primary_key]
    database = connections[DEFAULT_DB_ALIAS]
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for field in fields]
    table, *names = map(database.ops.quote_name, (row._meta.db_table, *(str(field.column) for field in fields)))
    statement = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))})"
    with database.cursor() as cursor:
        if database.vendor == "postgresql":
            cursor.execute(statement + " RETURNING id", values)
            row.pk = cursor.fetchone()[0]
        else:
            cursor.execute(statement, values)
            row.pk = cursor.lastrowid
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def save_columns(row: models.Model, *columns: str) -> None:
    """`save(update_fields=columns)`, at a tenth of the cost."""
    fields: list[Any] = [row._meta.get_field(column) for column in columns]
    changes = ", ".join(f"{connection.ops.quote_name(field.column)} = %s" for field in fields)
    values = [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]
    table = connection.ops.quote_name(row._meta.db_table)
    send(f"UPDATE {table} SET {changes} WHERE id = %s", [*values, row.pk])


def require_schema() -> None:
    """Set up a new database. An older one is left for `serve` or `migrate`, since a server may still be using it."""
    if not connection.introspection.table_names():
        call_command("migrate", verbosity=0)
    elif pending_migrations():
        raise InputError("The database is from an earlier version. Run `serve` or `migrate` first.")
