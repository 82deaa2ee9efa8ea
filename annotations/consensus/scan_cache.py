"""Scans of every image of a stored result. A large study's page is shown without them, and its refresh brings them."""

from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar

from django.core.cache import cache

from annotations.consensus.sources import Sources
from annotations.studies.size import is_large

T = TypeVar("T")

CACHED_SECONDS = 600


def scanned(sources: Sources, question: object, scan: Callable[[], T], *, wait: bool) -> T | None:
    """What `scan` gives, which `question` identifies. Without `wait`, None if that would take long."""
    if not is_large(sources.study):
        return scan()
    key = "scan:" + sha256(repr((sources.version, question)).encode()).hexdigest()
    return cache.get_or_set(key, scan, CACHED_SECONDS) if wait else cache.get(key)
