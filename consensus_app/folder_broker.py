"""kombu's filesystem transport, made safe for the one-machine profile.

Only this file uses kombu's undocumented methods, which are how any of its transports is written.
"""

import os
import shutil
import time
import uuid
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any

from django.conf import settings
from kombu.transport import filesystem
from kombu.utils.json import dumps, loads


class Channel(filesystem.Channel):
    """The stock channel writes in place, so a worker can read half a message, and that ends the worker."""

    def _put(self, queue: str, message: Any, **options: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4().hex}"
        draft.write_text(dumps(message))
        draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        for message in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            try:
                text = message.read_text()
                os.remove(message)  # of two readers, only one succeeds here
                return loads(text)
            except (FileNotFoundError, ValueError):
                continue
        raise Empty

    def _size(self, queue: str) -> int:
        return sum(1 for _ in Path(self.data_folder_in).glob(f"*.{queue}.msg"))

    def get_table(self, exchange: str) -> list[tuple[str, str, str]]:
        """Each queue is reached by its own name, so there are no bindings to keep in files."""
        return [(exchange, "", exchange)]

    def _queue_bind(self, *binding: Any) -> None:
        pass


class Transport(filesystem.Transport):
    """Polled from the worker's event loop, which gives it the same pool as with Redis.

    The pool for blocking transports hangs for ever once an idle process is killed, and stalls after each few messages.
    """

    Channel = Channel
    implements = filesystem.Transport.implements.extend(asynchronous=True)

    def register_with_event_loop(self, connection: Any, loop: Any) -> None:
        if self._deliver_waiting not in loop.on_tick:
            loop.on_tick.add(self._deliver_waiting)
            loop.call_repeatedly(self.polling_interval, self._deliver_waiting)

    def _deliver_waiting(self) -> None:
        with suppress(Empty):
            self.cycle.get(self._deliver)  # type: ignore[union-attr]


def empty_queue() -> None:
    """Messages left by an earlier run are only wake-ups, which the sweep sends again."""
    shutil.rmtree(settings.BROKER_FOLDER, ignore_errors=True)
    settings.BROKER_FOLDER.mkdir(parents=True, exist_ok=True)
