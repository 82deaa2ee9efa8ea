"""Results as strict JSON values. `from_json` reads them back."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any

import numpy as np

from concordance.report.language import in_english

_PLAIN = frozenset({type(None), str, int, float, bool})


def to_json(result: Any) -> Any:
    """Returns `result` with its dataclasses as dicts, and its tuples and arrays as lists."""
    if type(result) in _PLAIN:
        return result
    if isinstance(result, list | tuple):
        return [to_json(item) for item in result]
    if hasattr(result, "to_dict"):
        return result.to_dict()
    if isinstance(result, np.ndarray | np.generic):
        return result.tolist()
    if isinstance(result, Mapping):
        return {key: to_json(value) for key, value in result.items()}
    if isinstance(result, Sequence):
        return [to_json(item) for item in result]
    return fields_to_json(result)


@cache
def _field_names(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind))


def fields_to_json(result: Any, leave_out: tuple[str, ...] = (), derived: tuple[str, ...] = ()) -> dict[str, Any]:
    """Returns the fields of the dataclass `result` by name, less those in `leave_out`.

    `derived` names properties to add. Sentences among them are in English, since JSON never changes with the reader.
    """
    kind: Any = type(result)
    found = {name: to_json(getattr(result, name)) for name in _field_names(kind) if name not in leave_out}
    if derived:
        with in_english():
            found |= {name: to_json(getattr(result, name)) for name in derived}
    return found
