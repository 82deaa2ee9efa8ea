"""A worker runs only so much of each lane's work at once, and keeps a process for the rest.

So mail never waits behind hours of training, nor a small study's results behind a large one's.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO

from annotations.jobs.registry import Lane

# File locks, because the system releases those when their process is killed.
_slots: dict[Lane, list[IO[bytes]]] = {}


def limit(lanes: Mapping[Lane, int]) -> None:
    """Call in the worker before it forks its pool."""
    _slots.clear()
    _slots.update({lane: [tempfile.TemporaryFile() for _ in range(count)] for lane, count in lanes.items()})  # noqa: SIM115


@contextmanager
def room_in(lane: Lane | None) -> Iterator[bool]:
    if lane is None or lane not in _slots:
        yield True
        return
    slot = next(filter(_take, _slots[lane]), None)
    try:
        yield slot is not None
    finally:
        if slot is not None:
            os.lockf(slot.fileno(), os.F_ULOCK, 0)


def _take(slot: IO[bytes]) -> bool:
    try:
        os.lockf(slot.fileno(), os.F_TLOCK, 0)
    except OSError:
        return False
    return True
