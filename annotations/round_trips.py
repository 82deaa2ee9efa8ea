"""On PostgreSQL, a statement whose result nobody reads can travel with the next one.

A round trip costs more than a small statement, and other raters may be waiting for a lock meanwhile.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection

_waiting: ContextVar[list[tuple[str, Sequence[Any]]] | None] = ContextVar("waiting", default=None)


def send(statement: str, values: Sequence[Any]) -> None:
    """Inside `saving_round_trips`, it runs just before the next statement, which then raises its errors."""
    if (waiting := _waiting.get()) is not None:
        waiting.append((statement, values))
        return
    with connection.cursor() as cursor:
        cursor.execute(statement, values)


def flush() -> None:
    if waiting := _waiting.get():
        with connection.cursor() as cursor:
            cursor.execute(*waiting.pop())  # which takes the others along


@contextmanager
def saving_round_trips() -> Iterator[None]:
    """Use inside a transaction that an exception rolls back."""
    if _waiting.get() is not None or connection.vendor != "postgresql":
        yield
        return
    token = _waiting.set([])
    try:
        with connection.execute_wrapper(_after_those_waiting):
            yield
            flush()
    finally:
        _waiting.reset(token)


def _after_those_waiting(execute: Callable[..., Any], statement: str, values: Any, many: bool, context: Any) -> Any:
    waiting = _waiting.get()
    if not waiting or many or not isinstance(values, list | tuple) or context["cursor"].name:
        flush()
        return execute(statement, values, many, context)
    statements, groups = zip(*waiting, (statement, values), strict=True)
    waiting.clear()
    return execute("; ".join(statements), [value for group in groups for value in group], many, context)
