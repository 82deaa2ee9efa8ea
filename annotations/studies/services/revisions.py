"""The study's locks and its revision.

To rule out deadlock, locks are taken in this order: the study's, a member's row, the turn to reserve, images' rows, and
last the revision with its job.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import transaction
from django.http import Http404
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.accounts.services import audit
from annotations.compiled import Compiled
from annotations.database import delete_rows, increment, take_lock
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.round_trips import saving_round_trips, send
from annotations.studies.models import Change, Member, Study

RECOMPUTE_JOB = "study.recompute"  # `consensus` registers its handler
FIT_JOB = "study.fit"  # and this one's
PICTURES_JOB = "study.learn-pictures"  # and this one's
REGIONS_JOB = "regions.recompute"  # and `regions` this one's

STUDY_LOCK, RESERVING_LOCK = 1, 2

_study = Compiled(lambda pk: Study.objects.filter(pk=pk))
_locked_member = Compiled(lambda pk: Member.objects.select_for_update(no_key=True).filter(pk=pk))


@contextmanager
def locked(study_id: int) -> Iterator[Study]:
    """A transaction in which no one else changes this study, and no import is half stored. Gives its fresh row."""
    while True:
        with locked_between_steps(study_id) as study:
            if study.import_moved_at is None:
                if study.import_claim:
                    study.import_claim = None
                    study.save(update_fields=["import_claim"])
                yield study
                return
        from annotations.studies.imports.steps import await_import  # which needs this module

        await_import(study_id)


@contextmanager
def locked_between_steps(study_id: int) -> Iterator[Study]:
    """As `locked`, for an import's own steps, and for housekeeping that neither needs nor upsets an import."""
    with transaction.atomic():
        take_lock(STUDY_LOCK, study_id)
        study = _study.first(study_id)
        if study is None:
            raise Conflict(_("The study has been deleted."))
        yield study


@contextmanager
def locked_for_rater(member: Member) -> Iterator[tuple[Study, Member]]:
    """A transaction in which the study's setup and this rater's work stand still, while other raters carry on."""
    with transaction.atomic(), saving_round_trips():
        take_lock(STUDY_LOCK, member.study_id, shared=True)
        study = _study.first(member.study_id)
        if study is None:
            raise Http404  # it was deleted a moment ago
        yield study, _locked_member(member.pk)[0]


def take_turn_to_reserve(study: Study) -> None:
    """Raters reserve one at a time, so that no image is handed out more often than it is wanted."""
    take_lock(RESERVING_LOCK, study.pk)


def request_recompute(study: Study) -> None:
    jobs.request(RECOMPUTE_JOB, key=str(study.pk), params={"study_id": study.pk}, subject=study.subject)
    if study.protocol.drawn:
        request_regions(study)


def request_regions(study: Study) -> None:
    jobs.request(REGIONS_JOB, key=str(study.pk), params={"study_id": study.pk}, subject=study.subject)


def raise_revision(study: Study, *, only_image: int | None = None) -> None:
    """Call under either lock, in any transaction that changes an input to the results. A rater's calls it last.

    `only_image` is the number of the one image whose readings changed, if nothing else did. That needs no full fit.
    """
    increment(Study, study.pk, "revision")
    study.revision += 1
    if only_image is not None:
        send(  # other raters may have raised it since `study` was read
            f"INSERT INTO {Change._meta.db_table} (study_id, revision, number) "
            f"SELECT id, revision, %s FROM {Study._meta.db_table} WHERE id = %s",
            [only_image, study.pk],
        )
    request_recompute(study)


def images_changed(study: Study, *, since: int) -> set[int] | None:
    """Their numbers, from that revision up to the study's. None if anything else has changed too."""
    changes = Change.objects.filter(study=study, revision__gt=since, revision__lte=study.revision)
    numbers = list(changes.values_list("number", flat=True))
    return set(numbers) if len(numbers) == study.revision - since else None


def forget_changes(study: Study, *, up_to: int) -> None:
    delete_rows(Change.objects.filter(study=study, revision__lte=up_to))


@contextmanager
def changing(study: Study, actor: User | None, action: str, /, **detail: Any) -> Iterator[Study]:
    """A manager's change: made under the lock, audited, and followed by a recompute. `study` is refreshed too."""
    with locked(study.pk) as fresh:
        yield fresh
        raise_revision(fresh)
        audit(actor, action, fresh.subject, **detail)
    study.refresh_from_db()
