"""Work that reads every image of a result. In a large study no page waits for it, and it is done once per revision."""

from collections.abc import Callable
from hashlib import sha256
from typing import TypeVar

from django.core.cache import cache

from annotations.consensus.parts import part_index
from annotations.consensus.sources import Sources
from annotations.studies.models import Study

T = TypeVar("T")

PARTS_AT_A_GLANCE = 5
REMEMBERED_SECONDS = 600


def is_large(study: Study) -> bool:
    return part_index(study.last_number) >= PARTS_AT_A_GLANCE


def remembered(sources: Sources, request: object, work: Callable[[], T] | None) -> T | None:
    """What `work` gives. With no `work`, only what is already known."""
    key = "scan:" + sha256(repr((sources.version, request)).encode()).hexdigest()
    return cache.get_or_set(key, work, REMEMBERED_SECONDS) if work else cache.get(key)
