"""A list, a dictionary and a dataclass whose entries are worked out when they are first asked for."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar, cast

T = TypeVar("T")

BLOCK = 64


def list_of(length: int, work_out: Callable[[slice], list[T]], *, at_once: bool) -> Sequence[T]:
    """`work_out` gives the entries of a slice, since many together cost little more than one."""
    return work_out(slice(None)) if at_once else _ListOnDemand(length, work_out)


def dict_of(places: Mapping[str, int], work_out: Callable[[int], T], *, at_once: bool) -> Mapping[str, T]:
    """`work_out` is given the number that `places` has for a name."""
    return {name: work_out(at) for name, at in places.items()} if at_once else _DictOnDemand(places, work_out)


def record_of(kind: type[T], work_out: Mapping[str, Callable[[], Any]], *, at_once: bool) -> T:
    """`work_out` gives each field of the dataclass `kind`. None of them may have a default."""
    if at_once:
        return kind(**{name: each() for name, each in work_out.items()})
    record: T = object.__new__(_record_on_demand(cast(Any, kind)))
    vars(record)["_work_out"] = work_out
    return record


@cache
def _record_on_demand(kind: type) -> Any:
    def missing(self: Any, name: str) -> Any:
        if name not in vars(self).get("_work_out", ()):
            raise AttributeError(name)
        return vars(self).setdefault(name, self._work_out[name]())

    return type(kind.__name__, (kind,), {"__getattr__": missing})


class _ListOnDemand(Sequence[T]):
    def __init__(self, length: int, work_out: Callable[[slice], list[T]]) -> None:
        self._length, self._work_out = length, work_out
        self._blocks: dict[int, list[T]] = {}

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[at] for at in range(self._length)[index]]
        block, within = divmod(range(self._length)[index], BLOCK)
        if block not in self._blocks:
            self._blocks[block] = self._work_out(slice(block * BLOCK, (block + 1) * BLOCK))
        return self._blocks[block][within]

    def __iter__(self) -> Iterator[T]:
        if len(self._blocks) * BLOCK < self._length:
            whole = self._work_out(slice(None))
            self._blocks = {at // BLOCK: whole[at : at + BLOCK] for at in range(0, self._length, BLOCK)}
        return iter(self[:])


class _DictOnDemand(Mapping[str, T]):
    def __init__(self, places: Mapping[str, int], work_out: Callable[[int], T]) -> None:
        self._places, self._work_out = places, work_out
        self._entries: dict[str, T] = {}

    def __len__(self) -> int:
        return len(self._places)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __getitem__(self, name: str) -> T:
        if name not in self._entries:
            self._entries[name] = self._work_out(self._places[name])
        return self._entries[name]
