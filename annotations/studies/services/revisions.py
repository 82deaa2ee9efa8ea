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
from annotations.database import increment, take_lock
from annotations.errors import Conflict
from annotations.jobs import services as jobs
from annotations.studies.models import Member, Study

RECOMPUTE_JOB = "study.recompute"  # `consensus` registers its handler
REGIONS_JOB = "regions.recompute"  # and `regions` this one's

STUDY_LOCK, RESERVING_LOCK = 1, 2

_study = Compiled(lambda pk: Study.objects.filter(pk=pk))
_locked_member = Compiled(lambda pk: Member.objects.select_for_update(no_key=True).filter(pk=pk))


@contextmanager
def locked(study_id: int) -> Iterator[Study]:
    """A transaction in which no one else changes this study. Gives its fresh row."""
    with transaction.atomic():
        take_lock(STUDY_LOCK, study_id)
        study = _study.first(study_id)
        if study is None:
            raise Conflict(_("The study has been deleted."))
        yield study


@contextmanager
def locked_for_rater(member: Member) -> Iterator[tuple[Study, Member]]:
    """A transaction in which the study's setup and this rater's work stand still, while other raters carry on."""
    with transaction.atomic():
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


def raise_revision(study: Study) -> None:
    """Call under either lock, in any transaction that changes an input to the results. A rater's calls it last."""
    increment(Study, study.pk, "revision")
    study.revision += 1
    request_recompute(study)


@contextmanager
def changing(study: Study, actor: User | None, action: str, /, **detail: Any) -> Iterator[Study]:
    """A manager's change: made under the lock, audited, and followed by a recompute. `study` is refreshed too."""
    with locked(study.pk) as fresh:
        yield fresh
        raise_revision(fresh)
        audit(actor, action, fresh.subject, **detail)
    study.refresh_from_db()
