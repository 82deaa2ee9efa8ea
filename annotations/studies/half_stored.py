"""Keep an import out of sight while its steps are being stored, so that it appears at once."""

import threading
import time

from django.utils.translation import gettext as _

from annotations.errors import Busy
from annotations.studies.models import Study
from annotations.studies.selectors import Access, Right

LONGEST_WAIT_SECONDS = 45
POLL_SECONDS = 0.2

_waiting_room = threading.Semaphore(2)  # the other threads are for raters


class HalfStored(Busy):
    def __init__(self) -> None:
        super().__init__(_("A large table is being imported or undone in this study. Try again in a minute."))


def require_whole(study: Study) -> None:
    """`study` must have been read in the same `consistent_read()` as its rows."""
    if study.import_moved_at:
        raise HalfStored


def wait_until_whole(access: Access, right: Right, seconds: float = LONGEST_WAIT_SECONDS) -> None:
    """For a request. Raters carry on, since they see only their own work."""
    study = access.study
    if study.import_moved_at is None or right == "rates" or (right == "member" and not access.manages):
        return
    if not _waiting_room.acquire(blocking=False):
        raise HalfStored
    try:
        deadline = time.monotonic() + seconds
        while Study.objects.filter(pk=study.pk).exclude(import_moved_at=None).exists():
            if time.monotonic() > deadline:
                raise HalfStored
            time.sleep(POLL_SECONDS)
    finally:
        _waiting_room.release()
    study.refresh_from_db()
