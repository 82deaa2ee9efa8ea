"""How the service is doing: volume, speed, outcomes, and diagnoses against biopsy."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import Count, F, FloatField, Func, Min, Q, QuerySet, Value
from django.db.models.functions import Coalesce, NullIf
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.database import consistent_read
from annotations.referrals import selectors
from annotations.referrals.biopsy_figures import (
    HistologyFigures,
    ReviewerAccuracy,
    bcc_accuracy,
    concordance_with_histology,
)
from annotations.referrals.models import Outcome, Priority, Referral
from annotations.referrals.models.referrals import OPEN
from annotations.referrals.selectors.lists import overdue
from concordance.intervals import Estimate, Floats, wilson


class _Tally(NamedTuple):
    """The cases of one month that were given the time of one priority."""

    month: str
    priority: str
    referred: int
    open: int
    past_due: int
    answered_late: int
    hours: Floats


@dataclass(frozen=True)
class Timeliness:
    """Hours run from referral to reply. `overdue` is `late` among the cases that are answered, or open and past due."""

    referred: int
    answered: int
    open: int
    median_hours: float | None
    p90_hours: float | None
    late: int
    overdue: Estimate


@dataclass(frozen=True)
class OutcomeShare:
    outcome: str
    count: int
    share: Estimate


@dataclass(frozen=True)
class ServiceFigures:
    overall: Timeliness
    by_priority: dict[str, Timeliness]
    by_month: dict[str, Timeliness]
    outcomes: list[OutcomeShare]
    reviewers: list[ReviewerAccuracy]
    histology: HistologyFigures


def service_figures(first_day: date | None = None, last_day: date | None = None) -> ServiceFigures:
    """Of the cases referred on those days."""
    referrals = selectors.referred_between(first_day, last_day)
    with consistent_read():
        tallies = [tally for month, cases in _months(referrals) for tally in _tallies(month, cases)]
        outcomes = Counter(dict(referrals.exclude(outcome="").values_list("outcome").annotate(Count("pk"))))
        reviewers, histology = bcc_accuracy(referrals), concordance_with_histology(referrals)
    return ServiceFigures(
        overall=_timeliness(tallies),
        by_priority={p: _timeliness([t for t in tallies if t.priority == p]) for p in reversed(Priority.values)},
        by_month={m: _timeliness([t for t in tallies if t.month == m]) for m in sorted({t.month for t in tallies})},
        outcomes=[
            OutcomeShare(outcome, outcomes[outcome], wilson(outcomes[outcome], outcomes.total(), _("No replies yet.")))
            for outcome in Outcome.values
        ],
        reviewers=reviewers,
        histology=histology,
    )


def _months(referrals: QuerySet[Referral]) -> Iterator[tuple[str, QuerySet[Referral]]]:
    """Those with a case, as ranges of the index: SQLite would work out each row's month in Python."""
    later = referrals
    while first := later.aggregate(first=Min("created_at"))["first"]:
        start = timezone.localtime(first).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
        end = (start + timedelta(days=31)).replace(day=1)
        # SQLite searches an index by the first bounds that it is given, so the narrow ones come first.
        yield f"{start:%Y-%m}", Referral.objects.filter(created_at__gte=first, created_at__lt=end) & referrals
        later = Referral.objects.filter(created_at__gte=end) & referrals


def _hours(moment: str) -> Func:
    """Since some fixed time. Django would subtract two times in Python on SQLite."""
    sql = (
        "julianday(%(expressions)s) * 24"
        if connection.vendor == "sqlite"
        else "date_part('epoch', %(expressions)s) / 3600"
    )
    return Func(F(moment), template=sql, output_field=FloatField())


def _tallies(month: str, cases: QuerySet[Referral]) -> Iterator[_Tally]:
    timed = cases.annotate(timed_as=Coalesce(NullIf("escalated_from", Value("")), "priority"))
    counts = timed.values_list("timed_as").annotate(
        referred=Count("pk"),
        open=Count("pk", filter=OPEN),
        past_due=Count("pk", filter=overdue()),
        answered_late=Count("pk", filter=Q(answered_at__gt=F("due_at"))),
    )
    # Percentiles need each case's time, and no more of it.
    answered = list(
        timed.exclude(answered_at=None).values_list("timed_as", _hours("answered_at") - _hours("created_at"))
    )
    for priority, referred, still_open, past_due, late in counts:
        hours = np.array([taken for timed_as, taken in answered if timed_as == priority])
        yield _Tally(month, priority, referred, still_open, past_due, late, hours)


def _timeliness(tallies: Sequence[_Tally]) -> Timeliness:
    hours = np.concatenate([np.empty(0), *(tally.hours for tally in tallies)])
    past_due = sum(tally.past_due for tally in tallies)
    late = past_due + sum(tally.answered_late for tally in tallies)
    median, p90 = np.percentile(hours, [50, 90]).round(6).tolist() if len(hours) else (None, None)
    share = wilson(late, len(hours) + past_due, _("No case has been answered or fallen due."))
    referred, still_open = sum(tally.referred for tally in tallies), sum(tally.open for tally in tallies)
    return Timeliness(referred, len(hours), still_open, median, p90, late, share)
