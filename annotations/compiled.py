"""Queries compiled once, since a rater waits on a dozen.

The ORM takes far longer to build one, and PostgreSQL to plan it, than it takes to run. Only this file uses
Django's undocumented SQL compiler.
"""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, models
from psycopg2.extensions import AsIs

M = TypeVar("M", bound=models.Model)
_statement_numbers = count(1)


class _Slot(models.Expression):
    """Stands for an argument while the query is compiled."""

    def __init__(self, position: int) -> None:
        super().__init__(output_field=models.Field())
        self.position = position

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "%s", [self]


@dataclass(frozen=True)
class _Plan:
    model: Any
    sql: str
    params: tuple[Any, ...]
    fields: list[str]
    converters: list[tuple[int, Callable[..., Any], Any]]

    @classmethod
    def of(cls, queryset: models.QuerySet[Any]) -> "_Plan":
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, params = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        converters = [
            (position, convert, column)
            for position, (functions, column) in compiler.get_converters(columns).items()
            for convert in functions
        ]
        return cls(queryset.model, sql, tuple(params), [column.target.attname for column in columns], converters)


class Compiled(Generic[M]):
    """`Compiled(lambda pk: Study.objects.filter(pk=pk))(7)` gives the list of rows.

    Arguments are numbers, text or times, and `build` may only pass them on to lookups. It selects one model's own
    fields: no annotations, and no `select_related`.
    """

    def __init__(self, build: Callable[..., models.QuerySet[M]]) -> None:
        self._build = build
        self._local = threading.local()  # a plan's converters belong to one thread's connection

    def __call__(self, *arguments: int | str | datetime) -> list[M]:
        if not hasattr(self._local, "plan"):
            self._local.plan = _Plan.of(self._build(*map(_Slot, range(len(arguments)))))
        if any(isinstance(value, int) and abs(value) >= 2**63 for value in arguments):
            return []  # no row has such a number, and SQLite cannot be asked
        plan, database = self._local.plan, connections[DEFAULT_DB_ALIAS]
        values = [database.ops.adapt_datetimefield_value(v) if isinstance(v, datetime) else v for v in arguments]
        with database.cursor() as cursor:
            if _keeps_statements(database):
                slots = f"({', '.join(['%s'] * len(values))})" if values else ""
                cursor.execute(f"EXECUTE {self._prepared(database)}{slots}", values)
            else:
                cursor.execute(plan.sql, [values[p.position] if isinstance(p, _Slot) else p for p in plan.params])
            rows = [list(row) for row in cursor.fetchall()]
        for row in rows:
            for position, convert, column in plan.converters:
                row[position] = convert(row[position], column, database)
        return [plan.model.from_db(DEFAULT_DB_ALIAS, plan.fields, row) for row in rows]

    def first(self, *arguments: int | str | datetime) -> M | None:
        return next(iter(self(*arguments)), None)

    def _prepared(self, database: Any) -> str:
        """The name of its statement on this connection. Constants are written in, so that partial indexes apply."""
        local = self._local
        if getattr(local, "connection", None) is not database.connection:
            name = f"compiled_{next(_statement_numbers)}"
            params = [AsIs(f"${p.position + 1}") if isinstance(p, _Slot) else p for p in local.plan.params]
            with database.wrap_database_errors, database.connection.cursor() as cursor:
                cursor.execute(f"PREPARE {name} AS {local.plan.sql}", params)
            local.connection, local.name = database.connection, name
        return local.name


def _keeps_statements(database: Any) -> bool:
    """A pooler that lends a connection for one transaction keeps neither cursors nor statements."""
    return database.vendor == "postgresql" and not database.settings_dict.get("DISABLE_SERVER_SIDE_CURSORS")
