"""A large draft's preview as JSON text and back, so that a job can work it out for a page."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import is_dataclass
from functools import cache
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from annotations.studies.imports.importing import Preview
from concordance.errors import InputError
from concordance.tables.mapping import TableMapping

_hints = cache(get_type_hints)


def encode(preview: Preview) -> str:
    return json.dumps(preview, default=_as_json)


def decode(text: str) -> Preview:
    return _typed(Preview, json.loads(text))


def _as_json(value: Any) -> Any:
    if isinstance(value, TableMapping):
        return value.to_json()
    if isinstance(value, InputError):
        return str(value)
    return dict(value) if isinstance(value, Mapping) else vars(value)


def _typed(hint: Any, data: Any) -> Any:
    """Rebuild what a type hint describes. JSON holds a dataclass as an object, and a named tuple as a list."""
    kind, arguments = get_origin(hint) or hint, get_args(hint)
    if data is None:
        return None
    if kind is UnionType:
        return _typed(arguments[0], data)
    if kind is TableMapping:
        return TableMapping.from_json(data)
    if kind is InputError:
        return InputError(data)
    if kind in (list, Sequence):
        return [_typed(arguments[0], item) for item in data]
    if kind is tuple:
        return tuple(_typed(arguments[0], item) for item in data)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _typed(_hints(kind)[name], value) for name, value in data.items()})
    if hasattr(kind, "_fields"):
        return kind(*map(_typed, _hints(kind).values(), data))
    return data
