"""Stored JSON, read back as the dataclasses that made it. Their annotations say how."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, cast, get_args, get_origin, get_type_hints

import numpy as np

T = TypeVar("T")
Reader = Callable[[Any], Any]


def from_json(kind: type[T], stored: Mapping[str, Any]) -> T:
    """Returns an instance of the dataclass `kind`, from what `to_json` gave for one.

    A field is converted when it is first used, so a page pays only for the part of a large result that it shows.

    - A key that is no field is ignored, and a field that has no key takes its default.
    - A field that is a dataclass, and has neither key nor default, is read from its owner's own keys.
    - `Annotated[..., choose]` is read as the dataclass that `choose` returns for the stored value.
    """
    found: T = _dataclass_reader(cast(Any, kind))(stored)
    return found


def _reader(annotation: Any) -> Reader | None:
    """None where the stored value needs no conversion."""
    origin, arguments = get_origin(annotation) or annotation, get_args(annotation)
    if origin in (Union, UnionType):
        return _optional_reader([option for option in arguments if option is not NoneType])
    if origin is Annotated:
        return lambda stored: from_json(arguments[1](stored), stored)
    if origin is np.ndarray:
        return np.array
    origin = list if origin is Sequence else origin
    if origin in (list, tuple):
        item = _reader(arguments[0])  # every tuple in a result holds one type
        return origin if item is None else lambda stored: origin(map(item, stored))
    if origin in (dict, Mapping):
        value = _reader(arguments[1])
        return None if value is None else lambda stored: {key: value(each) for key, each in stored.items()}
    return _dataclass_reader(cast(Any, annotation)) if is_dataclass(annotation) else None


def _optional_reader(options: list[Any]) -> Reader | None:
    read = _reader(options[0]) if len(options) == 1 else None
    return None if read is None else lambda stored: None if stored is None else read(stored)


class _StoredField:
    """Having no `__set__`, it is asked once: the instance's own value then comes first."""

    def __init__(self, field: Field[Any], annotation: Any) -> None:
        self.name, self.field, self.read = field.name, field, _reader(annotation)
        self.is_dataclass = is_dataclass(annotation)

    def __get__(self, instance: Any, owner: type) -> Any:
        if instance is None:
            return self
        values = instance.__dict__
        stored = values["_stored"]
        if self.name not in stored:
            value = self._without_a_key(stored)
        elif self.read is None:
            value = stored[self.name]
        else:
            value = self.read(stored[self.name])
        values[self.name] = value
        return value

    def _without_a_key(self, stored: Mapping[str, Any]) -> Any:
        if self.field.default is not MISSING:
            return self.field.default
        if self.field.default_factory is not MISSING:
            return self.field.default_factory()
        if self.is_dataclass and self.read:
            return self.read(stored)
        raise KeyError(self.name)


@cache
def _dataclass_reader(kind: Any) -> Reader:
    annotations, names = get_type_hints(kind, include_extras=True), [field.name for field in fields(kind)]
    members: dict[str, Any] = {field.name: _StoredField(field, annotations[field.name]) for field in fields(kind)}

    def equals(self: Any, other: object) -> bool:
        return isinstance(other, kind) and all(getattr(self, name) == getattr(other, name) for name in names)

    if kind.__eq__ is not object.__eq__:  # a dataclass's own would refuse a subclass
        members |= {"__eq__": equals, "__hash__": kind.__hash__}
    lazy_kind: Any = type(kind.__name__, (kind,), members)

    def read(stored: Mapping[str, Any]) -> Any:
        instance = object.__new__(lazy_kind)
        instance.__dict__["_stored"] = stored
        return instance

    return read
