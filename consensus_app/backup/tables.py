"""Rows of any model as JSON and back, without loss, whichever database wrote them."""

import gzip
import json
from base64 import b64encode
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

from django.db import connections, models
from django.db.models.functions import Cast
from django.utils.duration import duration_iso_string

from annotations.database import insert_rows

Model = type[models.Model]

PART_BYTES = 2 * 2**20
# Logins and receipts depend on the secret key, which a backup does not hold, and presence describes running processes.
# A draft is not de-identified.
LEFT_OUT = {"accounts_receipt", "django_session", "jobs_presence", "studies_draft"}
_BULKY = (models.BinaryField, models.JSONField)
_SAME_IN_JSON = (
    models.BooleanField,
    models.CharField,
    models.FloatField,
    models.IntegerField,
    models.TextField,
    models.JSONField,  # travels as its text, which tells SQL's NULL from JSON's null
)


def _fields(model: Model) -> dict[str, models.Field]:
    return {str(field.column): field for field in model._meta.local_fields if field.concrete}


def columns(model: Model) -> list[str]:
    return list(_fields(model))


def _as_text(value: Any) -> str:
    if isinstance(value, bytes | memoryview):
        return b64encode(value).decode()
    return duration_iso_string(value) if isinstance(value, timedelta) else str(value)


def dump(model: Model) -> Iterator[tuple[int, bytes]]:
    """The table in compressed parts, each with its number of rows."""
    fields = _fields(model).values()
    values = [Cast(f.name, models.TextField()) if isinstance(f, models.JSONField) else f.attname for f in fields]
    at_once = 20 if any(isinstance(field, _BULKY) for field in fields) else 2000
    encode = json.JSONEncoder(default=_as_text, separators=(",", ":")).encode
    lines, size = [], 0
    for row in model._base_manager.order_by("pk").values_list(*values).iterator(at_once):
        lines.append(encode(row))
        if (size := size + len(lines[-1])) >= PART_BYTES:
            yield _part(lines)
            lines, size = [], 0
    if lines:
        yield _part(lines)


def _part(lines: list[str]) -> tuple[int, bytes]:
    return len(lines), gzip.compress(("[" + ",\n".join(lines) + "]").encode(), compresslevel=3, mtime=0)


def load(model: Model, names: list[str], part: bytes) -> int:
    fields, rows = _fields(model), json.loads(gzip.decompress(part))
    for index, name in enumerate(names):
        if convert := _converter(fields[name]):
            for row in rows:
                if row[index] is not None:
                    row[index] = convert(row[index])
    with connections["default"].wrap_database_errors:
        insert_rows(model, names, rows, {})
    return len(rows)


def _converter(field: models.Field) -> Callable[[Any], Any] | None:
    if isinstance(field, models.ForeignKey):
        return _converter(field.target_field)
    if isinstance(field, _SAME_IN_JSON):
        return None
    connection = connections["default"]
    return lambda text: field.get_db_prep_value(field.to_python(text), connection, prepared=True)


def last_id(model: Model) -> int | None:
    """The highest id ever given out. A withdrawn row's id must not be used again, since clients may still hold it."""
    if model._meta.auto_field is None:
        return None
    connection = connections["default"]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)", _serial(model))
        return cursor.fetchone()[0]


def continue_ids_after(model: Model, last: int) -> None:
    connection = connections["default"]
    last = max(last, model._base_manager.aggregate(last=models.Max("pk"))["last"] or 0)
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [model._meta.db_table, last])
        elif last:
            cursor.execute("SELECT setval(pg_get_serial_sequence(%s, %s), %s)", [*_serial(model), last])


def _serial(model: Model) -> list[str]:
    return [connections["default"].ops.quote_name(model._meta.db_table), str(model._meta.pk.column)]
