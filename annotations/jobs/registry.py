"""Apps register their kinds of job, and their housekeeping, from their `tasks` module."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

Queue = Literal["live", "long"]
QUEUES: tuple[Queue, ...] = ("live", "long")
Lane = Literal["slow", "fit", "follow"]  # see `slots`
LONGEST_JOB_SECONDS = 12 * 3600
QUICK_SECONDS = 600

Handler = TypeVar("Handler", bound=Callable[..., Any])


@dataclass(frozen=True)
class Kind:
    handler: Callable[..., Any]
    queue: Queue
    seconds: int
    attempts: int
    backoff: float
    lane: Lane | None


kinds: dict[str, Kind] = {}
chores: dict[Callable[[], object], float] = {}


def job_kind(
    name: str,
    *,
    queue: Queue = "long",
    seconds: int = 3600,
    attempts: int = 3,
    backoff: float = 2,
    lane: Lane | None = None,
) -> Callable[[Handler], Handler]:
    """Register `handler(run, **params)`, whose JSON return value becomes the job's result.

    A handler may run more than once, so it must be safe to repeat. An `InputError` fails the job at once, with its
    message. Any other error is retried up to `attempts` in all, after `backoff` seconds, doubling each time.
    """
    if lane is None and seconds > QUICK_SECONDS:
        lane = "slow"

    def register(handler: Handler) -> Handler:
        kinds[name] = Kind(handler, queue, min(seconds, LONGEST_JOB_SECONDS), attempts, backoff, lane)
        return handler

    return register


def chore(*, every: float) -> Callable[[Handler], Handler]:
    """Register a quick function for the sweep to call about every so many seconds. Two sweeps may call it at once."""

    def register(function: Handler) -> Handler:
        chores[function] = every
        return function

    return register
