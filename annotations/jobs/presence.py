"""Workers and the scheduler say every few seconds that they are alive."""

import os
import socket
import threading
import time
from contextlib import suppress
from datetime import datetime, timedelta

from django.db import DatabaseError, InterfaceError, connection
from django.db.models import Max
from django.utils import timezone

from annotations.jobs.models import Presence

ROLES = ("live", "long", "scheduler")
ANNOUNCE_SECONDS = 5
SILENT_AFTER = timedelta(seconds=20)


def announce_forever(role: str) -> None:
    """From a thread, for as long as this process lives."""
    connected = threading.Lock()

    def announce() -> None:
        while True:
            with connected:
                with suppress(DatabaseError, InterfaceError):  # its silence is the report
                    Presence.objects.update_or_create(
                        role=role, host=socket.gethostname(), defaults={"seen_at": timezone.now()}
                    )
                connection.close()
            time.sleep(ANNOUNCE_SECONDS)

    # A worker forks to refill its pool. A child must inherit no open connection: SQLite's locks would be wrong in it.
    os.register_at_fork(before=connected.acquire, after_in_parent=connected.release, after_in_child=connected.release)

    threading.Thread(target=announce, name="presence", daemon=True).start()


def last_seen(*, on_this_host: bool = False) -> dict[str, datetime]:
    rows = Presence.objects.filter(host=socket.gethostname()) if on_this_host else Presence.objects.all()
    return dict(rows.values_list("role").annotate(Max("seen_at")))


def alive(*, on_this_host: bool = False) -> set[str]:
    return {
        role for role, at in last_seen(on_this_host=on_this_host).items() if abs(timezone.now() - at) < SILENT_AFTER
    }
