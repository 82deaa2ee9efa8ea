"""Search the audit trail. Every query walks an index from a known event, so none slows as the trail grows."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time

from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils import timezone

from annotations.accounts.models import AuditEvent, User

COLUMNS = ("time", "person", "action", "subject", "detail")
EXPORT_BATCH = 2000
MOST_SCANNED = 20_000  # for free text, which no index holds

Position = tuple[datetime, int]


@dataclass(frozen=True)
class Search:
    text: str = ""
    person: str = ""
    action: str = ""
    subject: str = ""
    since: date | None = None
    until: date | None = None


def position_of(event_id: int | None) -> Position | None:
    return AuditEvent.objects.filter(pk=event_id or 0).values_list("at", "pk").first()


def page(search: Search, *, before: Position | None, size: int) -> tuple[list[AuditEvent], Position | None]:
    """Events, newest first, and where to go on from. A search for text may find few here, and more further back."""
    events, edge = _indexed(search), None
    if before:
        events = events.filter(at__lte=before[0]).exclude(at=before[0], pk__gte=before[1])
    if search.text:
        edge = next(iter(events.values_list("at", "pk")[MOST_SCANNED - 1 : MOST_SCANNED]), None)
        if edge:
            events = events.filter(at__gte=edge[0]).exclude(at=edge[0], pk__lt=edge[1])
        events = events.alias(detail_text=Cast("detail", TextField())).filter(_mentions(search.text))
    found = list(events.prefetch_related("actor")[: size + 1])
    return found[:size], (found[size - 1].at, found[size - 1].pk) if len(found) > size else edge


def rows(search: Search) -> Iterator[tuple[str, ...]]:
    yield COLUMNS
    before = None
    while True:
        events, before = page(search, before=before, size=EXPORT_BATCH)
        for event in events:
            person = event.actor.username if event.actor else ""
            detail = json.dumps(event.detail, ensure_ascii=False, sort_keys=True)  # PostgreSQL keeps no order of keys
            yield event.at.isoformat(), person, event.action, event.subject, detail
        if before is None:
            return


def _indexed(search: Search) -> QuerySet[AuditEvent]:
    events = AuditEvent.objects.order_by("-at", "-pk")
    if search.person:
        person = User.objects.filter(username__iexact=search.person).first()
        events = events.filter(actor=person) if person else events.none()
    if search.action:
        events = events.filter(action=search.action)
    if search.subject:
        events = events.filter(subject=search.subject)
    if search.since:
        events = events.filter(at__gte=timezone.make_aware(datetime.combine(search.since, time.min)))
    if search.until:
        events = events.filter(at__lte=timezone.make_aware(datetime.combine(search.until, time.max)))
    return events


def _mentions(text: str) -> Q:
    escaped = json.dumps(text)[1:-1]  # as SQLite holds it
    return (
        Q(action__icontains=text)
        | Q(subject__icontains=text)
        | Q(detail_text__icontains=text)
        | Q(detail_text__icontains=escaped)
        | Q(actor__in=User.objects.filter(username__icontains=text))
    )
