"""Which referrals a user may see. `referrals_for` serves lists, details and photos."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import date, datetime, time
from typing import Any

from django.core.paginator import Page, Paginator
from django.db import models
from django.db.models import F, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.accounts.models import User
from annotations.referrals.models import (
    Biopsy,
    Concern,
    Consultation,
    FollowUp,
    Letter,
    Notification,
    Referral,
    State,
    Target,
)
from annotations.referrals.models.referrals import DEFAULT_HOURS, OPEN
from annotations.referrals.selectors.people import oversees_clinic
from concordance.errors import InputError

MAX_SEARCH_WORDS = 8


class Show(models.TextChoices):
    OPEN = "open", gettext_lazy("Open")
    UNCLAIMED = "unclaimed", gettext_lazy("Unclaimed")
    MINE = "mine", gettext_lazy("Held by me")
    ASKED = "asked", gettext_lazy("Awaiting my second opinion")
    OVERDUE = "overdue", gettext_lazy("Overdue")
    WAITING = "needs_information", gettext_lazy("Needs information")
    DISPUTED = Concern.DISPUTED.value, Concern.DISPUTED.label
    UNREAD = Concern.UNREAD.value, Concern.UNREAD.label
    UNOPENED = Concern.UNOPENED.value, Concern.UNOPENED.label
    BIOPSY_AWAITED = Concern.BIOPSY_AWAITED.value, Concern.BIOPSY_AWAITED.label
    ANSWERED = "answered", gettext_lazy("Answered")
    CLOSED = "closed", gettext_lazy("Closed")
    ALL = "all", gettext_lazy("All")


def target_hours() -> dict[str, int]:
    return {**DEFAULT_HOURS, **dict(Target.objects.values_list("priority", "hours"))}


def patient_key(pseudonym: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", pseudonym).casefold().split())


def referrals_for(user: User) -> QuerySet[Referral]:
    if oversees_clinic(user):
        return Referral.objects.all()
    return Referral.objects.filter(referrer=user) if user.clinic_role else Referral.objects.none()


def overdue() -> Q:
    return OPEN & Q(due_at__lt=timezone.now()) & (Q(waiting_since=None) | Q(due_at__lt=F("waiting_since")))


def awaiting(user: User) -> QuerySet[Any, Any]:
    """The ids of the cases on which this user's blind opinion is awaited."""
    return Consultation.objects.filter(colleague=user, ended_at=None).values("referral")


def follow_ups_for(user: User, concern: str) -> QuerySet[FollowUp]:
    """Urgent cases first, then the oldest. That a biopsy is awaited tells the plan, so no blind colleague sees it."""
    found = FollowUp.objects.filter(concern=concern)
    if not oversees_clinic(user):
        found = found.filter(referral__in=referrals_for(user))
    if concern == Concern.BIOPSY_AWAITED:
        found = found.exclude(referral__in=awaiting(user))
    return found.order_by("referral__rank", "since", "pk")


def needing_attention() -> QuerySet[Referral]:
    """For reviewers: disagreements, and unread information on cases that have left the worklist."""
    wanted = Q(concern=Concern.DISPUTED) | Q(concern=Concern.UNREAD, referral__answered_at__isnull=False)
    return Referral.objects.filter(pk__in=FollowUp.objects.filter(wanted).values("referral")).order_by("rank", "due_at")


def missed_cancers(user: User, referrals: QuerySet[Referral]) -> QuerySet[Biopsy]:
    """The newest first, less those on which this user must stay blind."""
    found = Biopsy.objects.filter(referral__in=referrals, is_current=True, missed=True)
    return found.exclude(referral__in=awaiting(user)).select_related("referral", "letter").order_by("-pk")


def replies_of(referrals: Iterable[Referral]) -> dict[int, Letter]:
    """The current ones, by case."""
    sent = Letter.objects.filter(referral__in=list(referrals)).exclude(number=None)
    return {letter.referral_id: letter for letter in sent.order_by("number")}


def biopsies_of(referrals: Iterable[Referral]) -> dict[int, Biopsy]:
    """The present results, by case."""
    return {each.referral_id: each for each in Biopsy.objects.filter(referral__in=list(referrals), is_current=True)}


def worklist(user: User, *, show: str = Show.OPEN, priority: str = "", search: str = "") -> QuerySet[Referral]:
    """Open cases by priority and then due time; after them the others, newest first."""
    conditions: dict[str, Q] = {
        Show.OPEN: OPEN,
        Show.UNCLAIMED: OPEN & Q(state=State.SUBMITTED),
        Show.MINE: Q(reviewer=user, claimed_until__isnull=False),
        Show.ASKED: Q(pk__in=awaiting(user)),
        Show.OVERDUE: overdue(),
        Show.WAITING: OPEN & Q(state=State.NEEDS_INFORMATION),
        Show.ANSWERED: Q(state=State.ANSWERED),
        Show.CLOSED: Q(state=State.CLOSED),
        Show.ALL: Q(),
    }
    if show in Concern.values:
        conditions[show] = Q(pk__in=follow_ups_for(user, show).values("referral"))
    found = referrals_for(user).filter(conditions[show], _matching(search))
    if priority:
        found = found.filter(priority=priority)
    if show in (Show.ANSWERED, Show.CLOSED):
        return found.order_by("-pk")
    if show == Show.ALL:
        when_open = (models.Case(models.When(OPEN, then=name)).asc(nulls_last=True) for name in ("rank", "due_at"))
        return found.order_by(*when_open, "-pk")
    return found.order_by("rank", "due_at", "pk")


def page_of(found: QuerySet[Referral], number: int | str | None, size: int, *, searched: bool = False) -> Page:
    """The nearest page there is, with each case's people."""
    page: Page = Paginator(ids_of(found, searched=searched), size).get_page(number)
    page.object_list = with_people(list(page))
    return page


def ids_of(found: QuerySet[Referral], *, searched: bool) -> QuerySet[Referral, int] | list[int]:
    """What to cut into pages. A search reads every case, so it runs once, and not again to count its matches."""
    ids = found.values_list("pk", flat=True)
    return list(ids) if searched else ids


def with_people(ids: list[int]) -> list[Referral]:
    """One page's cases. Joining their people only now keeps a late page quick."""
    referrals = Referral.objects.select_related("referrer", "reviewer").in_bulk(ids)
    return [referrals[pk] for pk in ids]


def concerns_of(referrals: Iterable[Referral]) -> dict[int, set[str]]:
    """By case, those that any reviewer may see."""
    found = defaultdict(set)
    shown = FollowUp.objects.filter(referral__in=[referral.pk for referral in referrals])
    for number, concern in shown.exclude(concern=Concern.BIOPSY_AWAITED).values_list("referral", "concern"):
        found[number].add(concern)
    return dict(found)


def _matching(search: str) -> Q:
    """Every word is somewhere in the pseudonym, site or history. A number may also be the case's, and `#12` must be."""
    if number := re.fullmatch(r"\s*(?:#|case\s)\s*([0-9]{1,15})\s*", search, re.IGNORECASE):
        return Q(pk=int(number[1]))
    matches = Q()
    for word in search.split()[:MAX_SEARCH_WORDS]:
        anywhere = Q(patient_key__contains=patient_key(word)) | Q(site__icontains=word) | Q(history__icontains=word)
        matches &= (anywhere | Q(pk=int(word))) if re.fullmatch(r"[0-9]{1,15}", word) else anywhere
    return matches


def notifications_for(user: User) -> QuerySet[Notification]:
    """Someone who is no longer a reviewer is no longer shown what they were told as one."""
    own = Notification.objects.filter(user=user).order_by("-pk")
    return own if oversees_clinic(user) else own.filter(referral__in=referrals_for(user))


def referred_between(first_day: date | None, last_day: date | None) -> QuerySet[Referral]:
    """Both days count, in the site's time zone."""
    if first_day and last_day and first_day > last_day:
        raise InputError(_("The first day comes after the last."))
    if any(day and not 1900 <= day.year <= 2999 for day in (first_day, last_day)):
        raise InputError(_("Give the year in full, as in 2026."))
    found = Referral.objects.all()
    if first_day:
        found = found.filter(created_at__gte=timezone.make_aware(datetime.combine(first_day, time.min)))
    if last_day:
        found = found.filter(created_at__lte=timezone.make_aware(datetime.combine(last_day, time.max)))
    return found
