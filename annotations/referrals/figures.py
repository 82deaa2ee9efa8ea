"""How the service is doing: volume, speed, outcomes, and diagnoses against biopsy."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.accounts.models import User
from annotations.database import consistent_read
from annotations.referrals import selectors
from annotations.referrals.models import Histology, Opinion, Outcome, Priority, Referral
from concordance.bcc import BCC_PROTOCOL
from concordance.intervals import Estimate, wilson


class _Row(NamedTuple):
    priority: str
    escalated_from: str
    outcome: str
    created_at: datetime
    due_at: datetime
    waiting_since: datetime | None
    answered_at: datetime | None
    closed_at: datetime | None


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
class ReviewerAccuracy:
    """`ppv` is `confirmed` among the lesions that they called BCC and that have a conclusive biopsy."""

    name: str
    opinions: int
    called_bcc: int
    confirmed: int
    ppv: Estimate


@dataclass(frozen=True)
class ServiceFigures:
    overall: Timeliness
    by_priority: dict[str, Timeliness]
    by_month: dict[str, Timeliness]
    outcomes: list[OutcomeShare]
    reviewers: list[ReviewerAccuracy]


def service_figures(first_day: date | None = None, last_day: date | None = None) -> ServiceFigures:
    """Of the cases referred on those days."""
    referrals = selectors.referred_between(first_day, last_day)
    with consistent_read():
        rows = [_Row(*row) for row in referrals.values_list(*_Row._fields)]
        reviewers = _accuracy(referrals)
    zone, months = timezone.get_current_timezone(), defaultdict(list)
    for row in rows:
        local = row.created_at.astimezone(zone)
        months[f"{local.year}-{local.month:02}"].append(row)
    outcomes = Counter(row.outcome for row in rows if row.outcome)
    return ServiceFigures(
        overall=_timeliness(rows),
        by_priority={
            p: _timeliness([row for row in rows if (row.escalated_from or row.priority) == p])
            for p in reversed(Priority.values)
        },
        by_month={month: _timeliness(months[month]) for month in sorted(months)},
        outcomes=[
            OutcomeShare(outcome, outcomes[outcome], wilson(outcomes[outcome], outcomes.total(), _("No replies yet.")))
            for outcome in Outcome.values
        ],
        reviewers=reviewers,
    )


def _timeliness(rows: Sequence[_Row]) -> Timeliness:
    now = timezone.now()
    hours = [(row.answered_at - row.created_at).total_seconds() / 3600 for row in rows if row.answered_at]
    still_open = [row for row in rows if not row.answered_at and not row.closed_at]
    past_due = sum(row.due_at < (row.waiting_since or now) for row in still_open)
    late = past_due + sum(row.answered_at > row.due_at for row in rows if row.answered_at)
    median, p90 = np.percentile(hours, [50, 90]).tolist() if hours else (None, None)
    overdue = wilson(late, len(hours) + past_due, _("No case has been answered or fallen due."))
    return Timeliness(len(rows), len(hours), len(still_open), median, p90, late, overdue)


def _accuracy(referrals: QuerySet[Referral]) -> list[ReviewerAccuracy]:
    """Opinions count as they were signed, and only if blind: hindsight would flatter them."""
    opinions = Opinion.objects.filter(referral__in=referrals, blind=True)
    signed = Counter(opinions.values_list("author", flat=True))
    called = opinions.filter(**{f"answers__{BCC_PROTOCOL.diagnosis}": 1})
    calls = Counter(called.values_list("author", flat=True))
    results = called.filter(referral__biopsies__is_current=True).values_list("author", "referral__biopsies__result")
    biopsied = Counter(author for author, result in results if result != Histology.INCONCLUSIVE)
    confirmed = Counter(author for author, result in results if result == Histology.BCC)
    reason = _("No lesion that they called BCC has a biopsy result.")
    return [
        ReviewerAccuracy(
            user.display_name,
            signed[user.pk],
            calls[user.pk],
            confirmed[user.pk],
            wilson(confirmed[user.pk], biopsied[user.pk], reason),
        )
        for user in User.objects.filter(pk__in=signed).order_by("username")
    ]
