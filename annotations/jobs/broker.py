"""Wake-up messages. Losing one costs time, never data, so a failure here reaches no caller."""

import logging
import time

from celery import current_app
from kombu.exceptions import ChannelError

from annotations.jobs.registry import Queue, kinds

TASK_NAME = "dermconsensus.run_job"
PAUSE_AFTER_FAILURE = 3.0
HARD_LIMIT_GRACE = 30
NOT_EARLY = 0.02  # a message that comes before its job is due does nothing

logger = logging.getLogger(__name__)
_paused_until = 0.0


def wake(job_id: int, kind_name: str, *, after: float = 0) -> bool:
    """After a failure this process stops trying for a while, so that a hanging broker does not slow every request."""
    if time.monotonic() < _paused_until:
        return False
    kind = kinds[kind_name]
    try:
        current_app.send_task(
            TASK_NAME,
            args=[job_id],
            queue=kind.queue,
            countdown=after + NOT_EARLY if after else None,
            soft_time_limit=kind.seconds,
            time_limit=kind.seconds + HARD_LIMIT_GRACE,
            ignore_result=True,
        )
    except Exception as error:
        _pause(error)
        return False
    return True


def backlog(queue: Queue) -> int | None:
    """How many messages wait for a worker. None when the broker does not answer."""
    if time.monotonic() < _paused_until:
        return None
    try:
        with current_app.connection_for_write() as connection:
            return connection.default_channel.queue_declare(queue, passive=True).message_count
    except ChannelError:  # Redis keeps no empty list
        return 0
    except Exception as error:
        _pause(error)
        return None


def _pause(error: Exception) -> None:
    global _paused_until
    _paused_until = time.monotonic() + PAUSE_AFTER_FAILURE
    logger.warning("The broker does not answer (%s); the sweep will try again.", type(error).__name__)
