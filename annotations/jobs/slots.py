"""A worker runs only so much of each lane's work at once, and keeps a process for the rest.

So mail never waits behind hours of training, nor a small study's results behind a large one's.
"""

import fcntl
import json
import os
import secrets
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from itertools import count, islice
from typing import IO

from django.conf import settings

from annotations.jobs.registry import Lane

VARIABLE = "DERMCONSENSUS_WORKER_SLOTS"  # which reaches a pool's processes whether they are forked or spawned


def limit(lanes: Mapping[Lane, int]) -> None:
    """Call in the worker before it starts its pool. A slot is the lock on one byte, which no other worker uses."""
    places = count(secrets.randbits(48))
    os.environ[VARIABLE] = json.dumps({lane: list(islice(places, slots)) for lane, slots in lanes.items()})


@contextmanager
def room_in(lane: Lane | None) -> Iterator[bool]:
    slots = json.loads(os.environ.get(VARIABLE, "{}")).get(lane)
    if slots is None:
        yield True
        return
    slot = next(filter(_take, slots), None)
    try:
        yield slot is not None
    finally:
        if slot is not None:
            fcntl.lockf(_file(), fcntl.LOCK_UN, 1, slot)


@cache
def _file() -> IO[bytes]:
    """It stays empty. The system releases its locks when their process is killed."""
    return (settings.HOME / "slots.lock").open("ab")


def _take(slot: int) -> bool:
    try:
        fcntl.lockf(_file(), fcntl.LOCK_EX | fcntl.LOCK_NB, 1, slot)
    except (BlockingIOError, PermissionError):
        return False
    return True
