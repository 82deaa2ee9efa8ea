"""Store or undo a large import in short transactions, so that raters never wait for it.

One transaction commits it as a list of steps. From then on it only goes forward, and whoever finds it stalled
takes it on. Until the last step, only raters use the study: see `half_stored.py`.
"""

import gc
import json
import logging
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any, NamedTuple, TypeVar

from celery.exceptions import SoftTimeLimitExceeded
from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from annotations.database import consistent_read, delete_rows, let_writers_in
from annotations.jobs import services as jobs
from annotations.studies.models import Import, ImportStep, Study
from annotations.studies.models.imports import FAILED
from annotations.studies.services.revisions import locked, locked_between_steps, raise_revision

FINISH_JOB = "study.finish-import"
MOST_ROWS_AT_ONCE = 2000
TRIES_OUTSIDE_LOCK = 3
STALLED_AFTER = timedelta(seconds=5)
POLL_SECONDS = 0.1
PASSING_FAULTS = (OperationalError, InterfaceError, MemoryError, SoftTimeLimitExceeded)

logger = logging.getLogger(__name__)

T = TypeVar("T")
Action = TypeVar("Action", bound=Callable[..., None])
_actions: dict[str, Callable[..., None]] = {}


class Step(NamedTuple):
    action: str
    data: bytes


def action(function: Action) -> Action:
    """It takes the locked study, the record and JSON. A backup may hold steps, so its name and arguments must last."""
    _actions[function.__name__] = function
    return function


def step(function: Callable[..., None], *arguments: Any) -> Step:
    return Step(function.__name__, zlib.compress(json.dumps(arguments, separators=(",", ":")).encode(), level=1))


def are_needed_for(rows: int) -> bool:
    """Whether they take transactions of their own."""
    return rows > MOST_ROWS_AT_ONCE and not connection.in_atomic_block


@contextmanager
def prepared(study_id: int, prepare: Callable[[Study], T], *, outside_lock: bool) -> Iterator[tuple[Study, T]]:
    """Holds the study's lock, and gives what `prepare` worked out. Only raters have changed the study since then."""
    study = Study.objects.filter(pk=study_id)
    for _try in range(TRIES_OUTSIDE_LOCK if outside_lock else 0):
        claim = uuid.uuid4()
        with locked(study_id):
            study.update(import_claim=claim)
        with consistent_read():
            if (unchanged := study.filter(import_claim=claim).first()) is None:
                continue
            outcome = prepare(unchanged)
        with locked_between_steps(study_id) as fresh:
            if fresh.import_claim == claim:
                study.update(import_claim=None)
                yield fresh, outcome
                return
    with locked(study_id) as fresh:
        yield fresh, prepare(fresh)


def take_now(study: Study, record: Import, steps: Iterable[Step]) -> None:
    for name, data in steps:
        _actions[name](study, record, *json.loads(zlib.decompress(data)))


def commit(study: Study, record: Import, steps: Iterable[Step]) -> None:
    """Call under the study's lock, and `finish` once that is released."""
    ImportStep.objects.bulk_create((ImportStep(source=record, **each._asdict()) for each in steps), batch_size=50)
    _note_move(study)


def finish(study_id: int) -> None:
    """Any number of callers may do so at once."""
    if not connection.in_atomic_block:
        gc.collect()  # now, and not while the lock is held
    while True:
        with locked_between_steps(study_id) as study:
            started = time.monotonic()
            if study.import_moved_at is None or not _take_next(study):
                return
        let_writers_in(held_for=time.monotonic() - started)


def _take_next(study: Study) -> bool:
    """False when none was left."""
    left = ImportStep.objects.filter(source__study=study)
    if first := left.select_related("source").order_by("pk").first():
        try:
            with transaction.atomic():
                take_now(study, first.source, [Step(first.action, bytes(first.data))])
        except PASSING_FAULTS:
            raise
        except Exception:
            logger.exception("Step %s of import %s failed.", first, first.source_id)
            _recover(Import.objects.get(pk=first.source_id))
        first.delete()
        _note_move(study)
        return True
    Study.objects.filter(pk=study.pk).update(import_moved_at=None)
    raise_revision(study)
    return False


def _recover(record: Import) -> None:
    """An import turns back. An undo goes on with what it can remove, and may then be asked for again."""
    from annotations.studies.imports.undoing import take_back  # which needs the purposes, and they this module

    if record.undone_at:
        commit(record.study, record, [step(mark_as_not_undone)])
        return
    delete_rows(record.steps.all())
    record.report[FAILED] = True
    record.save(update_fields=["report"])
    try:
        with transaction.atomic():
            take_back(record)
    except PASSING_FAULTS:
        raise
    except Exception:  # the study must not stay locked for good
        logger.exception("Import %s could not be taken out again.", record.pk)


@action
def mark_as_not_undone(study: Study, record: Import) -> None:
    Import.objects.filter(pk=record.pk).update(undone_at=None, undone_by=None, undo_report={})


def _note_move(study: Study) -> None:
    Study.objects.filter(pk=study.pk).update(import_moved_at=timezone.now())


def await_import(study_id: int) -> None:
    """Inside a transaction, nobody else could go on with it, so the rest is stored there and then."""
    moves = Study.objects.filter(pk=study_id).values_list("import_moved_at", flat=True)
    while moved_at := moves.first():
        if connection.in_atomic_block or abs(timezone.now() - moved_at) > STALLED_AFTER:
            finish(study_id)
        else:
            time.sleep(POLL_SECONDS)


def resume_stalled() -> None:
    now = timezone.now()
    begun = Study.objects.exclude(import_moved_at=None).only("slug")
    for study in begun.exclude(import_moved_at__range=(now - STALLED_AFTER, now + STALLED_AFTER)):
        jobs.request(FINISH_JOB, key=str(study.pk), params={"study_id": study.pk}, subject=study.subject)
